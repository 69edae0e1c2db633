local tests = {}
function tests.(
