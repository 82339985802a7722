"""Upper bounds on variation norms in several variables, from representations of the target."""
