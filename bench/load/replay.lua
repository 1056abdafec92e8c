-- Sends the NUL-terminated requests in the file args[1], in a cycle.
--
-- A key space too large to prebuild comes as a second file of keys, laid end to end. Each request
-- then holds the placeholder args[3], as long as a key, which the next key replaces.

local function read_file(path)
  local file = assert(io.open(path, "rb"))
  local text = file:read("*a")
  file:close()
  return text
end

local function read_requests(path)
  local text, requests, from = read_file(path), {}, 1
  while from <= #text do
    local terminator = text:find("\0", from, true)
    requests[#requests + 1] = text:sub(from, terminator - 1)
    from = terminator + 1
  end
  return requests
end

local function with_keys(requests, keys, placeholder)
  local width, heads, tails = #placeholder, {}, {}
  for index, text in ipairs(requests) do
    local first, last = text:find(placeholder, 1, true)
    heads[index], tails[index] = text:sub(1, first - 1), text:sub(last + 1)
  end
  local templates = #requests
  return #keys / width, function(position)
    local index = position % templates + 1
    return heads[index] .. keys:sub(position * width + 1, (position + 1) * width) .. tails[index]
  end
end

local count, request_at, position

function init(args)
  local requests = read_requests(args[1])
  if args[2] then
    count, request_at = with_keys(requests, read_file(args[2]), args[3])
  else
    count, request_at = #requests, function(at) return requests[at + 1] end
  end
  -- wrk inspects one request without sending it, so the first that it sends is at position 0.
  position = -2
  collectgarbage()
end

function request()
  position = (position + 1) % count
  return request_at(position)
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"answered":%d,"microseconds":%d,"p99Microseconds":%d,"badStatuses":%d,"socketErrors":%d,"timeouts":%d}',
    summary.requests, summary.duration, latency:percentile(99), errors.status,
    errors.connect + errors.read + errors.write, errors.timeout))
end
