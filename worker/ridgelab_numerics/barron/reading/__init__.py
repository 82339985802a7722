"""A formula in exact form: its primitive steps, their structure and their Taylor coefficients."""
