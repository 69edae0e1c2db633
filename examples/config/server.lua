port = tonumber(os.getenv("SERVER_PORT") or 8080)
max_conns = 256 * cores
timeout = "1m30s"

backends = {}
for i = 1, 2 do
  backends[i] = { address = "192.0.2." .. i .. ":9000", weight = i }
end
