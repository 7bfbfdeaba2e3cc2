"""PMML 4.4: a tree model, or a chain that adds up an ensemble's scores and then decides."""
