"""Pictures, notebook views and the HTML report."""
