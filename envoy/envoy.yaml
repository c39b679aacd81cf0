# Remit in front of one agent, written by `remit render envoy`. Give the agent:
#   ANTHROPIC_BASE_URL=http://127.0.0.1:10000/anthropic
#   ANTHROPIC_API_URL=http://127.0.0.1:10000/anthropic
#   OPENAI_BASE_URL=http://127.0.0.1:10000/openai/v1
#   OPENAI_API_BASE=http://127.0.0.1:10000/openai/v1
#   GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:10000/gemini
#   OLLAMA_HOST=http://127.0.0.1:10000/ollama
# Write the module with: remit module --out remit.wasm
# Each exchange is one line on standard output, where `decisions` holds its records.
node:
  id: remit
  cluster: remit
stats_config:
  stats_tags:
  - tag_name: verb
    regex: ^wasmcustom\.remit\..*?(\.verb\.([^.]+))
  - tag_name: stage
    regex: ^wasmcustom\.remit\..*?(\.stage\.([^.]+))
  - tag_name: reason
    regex: ^wasmcustom\.remit\..*?(\.reason\.([^.]+))
static_resources:
  listeners:
  - name: agent
    address:
      socket_address:
        address: "127.0.0.1"
        port_value: 10000
    enable_reuse_port: false
    filter_chains:
    - filters:
      - name: envoy.filters.network.http_connection_manager
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
          stat_prefix: agent
          upgrade_configs:
          - upgrade_type: websocket
          http_filters:
          - name: envoy.filters.http.lua
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua
              default_source_code:
                inline_string: |
                  local loopback = true
                  local routes = {
                    ["anthropic"] = {authority = "api.anthropic.com"},
                    ["openai"] = {authority = "api.openai.com"},
                    ["gemini"] = {authority = "generativelanguage.googleapis.com"},
                    ["ollama"] = {authority = "127.0.0.1:11434"},
                  }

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
          - name: envoy.filters.http.wasm
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.filters.http.wasm.v3.Wasm
              config:
                name: remit
                failure_policy: FAIL_RELOAD
                configuration:
                  "@type": type.googleapis.com/google.protobuf.StringValue
                  value: |
                    {
                      "intent_descriptor": {
                        "enabled": true,
                        "trusted_pubkey": "41b1183877b2622a9eae6b030b7872c9fbb5c826d044972bc1072e7768e274d0",
                        "descriptors": [
                          "eyJhbGciOiJFZERTQSIsInR5cCI6InJlbWl0LWRlc2NyaXB0b3Irand0In0.eyJ2IjoxLCJqdGkiOiI0NmZlN2Q5ZGZmODFkNWZmYmQ0N2IxNGUiLCJuYmYiOjE3MzU2ODk2MDAsImV4cCI6NDg4OTI4OTYwMCwiYWdlbnQiOnsidHlwZSI6ImNsYXVkZS1jb2RlIiwic3ViamVjdCI6Ii9vcHQvYWdlbnRzL2NsYXVkZSJ9LCJwdXJwb3NlIjoiTmlnaHRseSBkZXBlbmRlbmN5IGF1ZGl0IiwiYWNjZXNzX21vZGUiOiJyZWFkX29ubHkiLCJlZ3Jlc3NfY2xhc3NlcyI6WyJ2dWxuLWRiIl19.P8xMqNxZdrncOd64fdKUXDwekji8sHjFHZuPCGEMG4vRJ8WCNHZ5IKpXFJNjanb402PiUoTwlXmH2rNBerPhBw"
                        ]
                      },
                      "identity": {
                        "source": "static",
                        "agent_type": "claude-code",
                        "subject": "/opt/agents/claude"
                      },
                      "guarded_hosts": [
                        "api.anthropic.com",
                        "api.openai.com",
                        "generativelanguage.googleapis.com"
                      ],
                      "rendered_from": "2f16287e0b9a:15311620528c"
                    }
                vm_config:
                  vm_id: remit
                  runtime: envoy.wasm.runtime.v8
                  code:
                    local:
                      filename: remit.wasm
          - name: envoy.filters.http.dynamic_forward_proxy
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.filters.http.dynamic_forward_proxy.v3.FilterConfig
              dns_cache_config:
                name: routes
                dns_lookup_family: V4_PREFERRED
          - name: envoy.filters.http.router
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
          stream_idle_timeout: 3660s
          generate_request_id: false
          http2_protocol_options:
            initial_stream_window_size: 8388608
          access_log:
          - name: envoy.access_loggers.stdout
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
              log_format:
                json_format:
                  time: "%START_TIME%"
                  route: "%DYNAMIC_METADATA(remit:route)%"
                  method: "%REQ(:METHOD)%"
                  status: "%RESPONSE_CODE%"
                  details: "%RESPONSE_CODE_DETAILS%"
                  failure: "%UPSTREAM_TRANSPORT_FAILURE_REASON%"
                  proxy: "%HOSTNAME%"
                  decisions: "%FILTER_STATE(wasm.remit:PLAIN)%"
          route_config:
            virtual_hosts:
            - name: ollama
              domains:
              - 127.0.0.1:11434
              routes:
              - match:
                  prefix: /
                route:
                  cluster: http
                  timeout: 0s
            - name: anthropic
              domains:
              - api.anthropic.com
              routes:
              - match:
                  prefix: /
                route:
                  cluster: https
                  timeout: 0s
            - name: openai
              domains:
              - api.openai.com
              routes:
              - match:
                  prefix: /
                route:
                  cluster: https
                  timeout: 0s
            - name: gemini
              domains:
              - generativelanguage.googleapis.com
              routes:
              - match:
                  prefix: /
                route:
                  cluster: https
                  timeout: 0s
            - name: unrouted
              domains:
              - "*"
              routes:
              - match:
                  prefix: /
                direct_response:
                  status: 404
                  body:
                    inline_string: "{\"error\":{\"message\":\"[remit] No such route. Paths here start with /anthropic, /openai, /gemini, /ollama.\"}}"
    per_connection_buffer_limit_bytes: 8388608
  clusters:
  - name: https
    lb_policy: CLUSTER_PROVIDED
    cluster_type:
      name: envoy.clusters.dynamic_forward_proxy
      typed_config:
        "@type": type.googleapis.com/envoy.extensions.clusters.dynamic_forward_proxy.v3.ClusterConfig
        dns_cache_config:
          name: routes
          dns_lookup_family: V4_PREFERRED
    connect_timeout: 10s
    circuit_breakers:
      thresholds:
      - max_connections: 100000
        max_pending_requests: 100000
        max_requests: 100000
    upstream_connection_options:
      tcp_keepalive:
        keepalive_time: 60
    transport_socket:
      name: envoy.transport_sockets.tls
      typed_config:
        "@type": type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
        common_tls_context:
          tls_params:
            tls_maximum_protocol_version: TLSv1_3
          validation_context:
            trusted_ca:
              filename: /etc/ssl/certs/ca-certificates.crt
  - name: http
    lb_policy: CLUSTER_PROVIDED
    cluster_type:
      name: envoy.clusters.dynamic_forward_proxy
      typed_config:
        "@type": type.googleapis.com/envoy.extensions.clusters.dynamic_forward_proxy.v3.ClusterConfig
        dns_cache_config:
          name: routes
          dns_lookup_family: V4_PREFERRED
    connect_timeout: 10s
    circuit_breakers:
      thresholds:
      - max_connections: 100000
        max_pending_requests: 100000
        max_requests: 100000
    upstream_connection_options:
      tcp_keepalive:
        keepalive_time: 60
