return {
  saved_on_windows = function(t) t:equal("é", "\195\169") end,
}
