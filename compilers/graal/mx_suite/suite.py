suite = {"name": "forkwise", "mxversion": "6.0.0"}
