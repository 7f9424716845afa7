"""The best alpha by a judge's grades, and the sheet on which a person checks it."""
