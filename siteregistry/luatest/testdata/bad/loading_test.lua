local tests = {}
error("no fixture")
