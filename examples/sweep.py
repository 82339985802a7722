"""How does the rate depend on the power? Needs pandas, and a running server.

Stop this script at any time and run it again: it attaches to the same batch.
"""

import ridgelab

client = ridgelab.Client()
grid = {"dictionary.power": [1, 2, 3], "seed": [0, 1]}
batch = client.sweep("sin(pi*x)", grid, domain=[(-1, 1)], width=64, barron="off").wait()

table = batch.to_pandas(history=False)
print(table.groupby("dictionary.power")[["error", "rate.observed", "rate.theory"]].median())
