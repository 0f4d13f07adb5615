"""The ipywidgets, the server of `hlo-viz view`, and the built browser code."""
