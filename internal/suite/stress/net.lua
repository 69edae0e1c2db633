return {
  ["stress.Net"] = function(orig, cents)
    Go.stress.Pause(1)
    return orig(cents)
  end,
}
