-- Turns /NAME/PATH into PATH on that route's host, so that Remit sees where the request really goes.
function envoy_on_request(handle)
  local headers = handle:headers()
  local name, rest = (headers:get(":path") or ""):match("^/([%w-]+)(.*)$")
  local route = (rest == "" or rest and rest:find("^[/?]")) and routes[name]
  local asked = (headers:get(":authority") or ""):gsub(":%d+$", "")
  -- On loopback, any other name is a web page's whose DNS was pointed here.
  if not route or (loopback and asked ~= "localhost" and asked ~= "[::1]" and not asked:find("^127[.%d]+$")) then
    headers:replace(":authority", "unrouted.invalid")
    return
  end
  handle:streamInfo():dynamicMetadata():set("remit", "route", name)
  headers:replace(":authority", route.authority)
  headers:replace(":path", rest:sub(1, 1) == "/" and rest or "/" .. rest)
end

-- A client that followed a redirect to the host's own address would leave the proxy.
function envoy_on_response(handle)
  local location = handle:headers():get("location")
  local noted = location and handle:streamInfo():dynamicMetadata():get("remit")
  if not noted then return end
  local authority, rest = location:match("^%a*:?//([^/?#]*)(.*)$")
  if authority and authority:lower():gsub(":443$", ""):gsub(":80$", "") == routes[noted.route].authority then
    handle:headers():replace("location", "/" .. noted.route .. rest)
  elseif not authority and location:sub(1, 1) == "/" then
    handle:headers():replace("location", "/" .. noted.route .. location)
  end
end
