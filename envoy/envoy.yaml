# Remit in front of Anthropic and OpenAI, for one agent on this machine. From the checkout:
#
#   make module && envoy -c envoy/envoy.yaml
#   ANTHROPIC_BASE_URL=http://127.0.0.1:10000 OPENAI_BASE_URL=http://127.0.0.1:10000/v1 your-agent
static_resources:
  listeners:
    - name: agent
      # Whoever can connect is taken for the agent, so keep this on loopback.
      address:
        socket_address: {address: 127.0.0.1, port_value: 10000}
      filter_chains:
        - filters:
            - name: envoy.filters.network.http_connection_manager
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: agent
                # A reply may stream for any length of time, but not stay silent for longer than this.
                stream_idle_timeout: 600s
                route_config:
                  virtual_hosts:
                    - name: providers
                      domains: ["*"]
                      routes:
                        - match: {prefix: /, headers: [{name: anthropic-version, present_match: true}]}
                          route: {cluster: anthropic, host_rewrite_literal: api.anthropic.com, timeout: 0s}
                        - match: {prefix: /}
                          route: {cluster: openai, host_rewrite_literal: api.openai.com, timeout: 0s}
                http_filters:
                  - name: envoy.filters.http.wasm
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.wasm.v3.Wasm
                      config:
                        name: remit
                        # Fails closed: a failed VM answers 503 until Envoy has replaced it.
                        failure_policy: FAIL_RELOAD
                        vm_config:
                          vm_id: remit
                          runtime: envoy.wasm.runtime.v8
                          code:
                            local: {filename: dist/remit.wasm}
                        configuration:
                          "@type": type.googleapis.com/google.protobuf.StringValue
                          # Put your remit.json here. This one has no descriptor, so it refuses every call.
                          # Keep `guarded_hosts`: every host on this listener leads to a provider.
                          value: |
                            {
                              "identity": {"source": "static", "agent_type": "claude-code", "subject": "/usr/local/bin/claude"},
                              "intent_descriptor": {"enabled": true},
                              "guarded_hosts": ["*"]
                            }
                  - name: envoy.filters.http.router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
                # One line an exchange. `decisions` is a string that holds a JSON array of records.
                access_log:
                  - name: envoy.access_loggers.stdout
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
                      log_format:
                        json_format:
                          time: "%START_TIME%"
                          upstream: "%UPSTREAM_CLUSTER%"
                          status: "%RESPONSE_CODE%"
                          decisions: "%FILTER_STATE(wasm.remit:PLAIN)%"

  clusters:
    - name: anthropic
      type: LOGICAL_DNS
      dns_lookup_family: V4_PREFERRED
      load_assignment:
        cluster_name: anthropic
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: api.anthropic.com, port_value: 443}
      transport_socket:
        name: envoy.transport_sockets.tls
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
          sni: api.anthropic.com
          common_tls_context:
            validation_context:
              # Debian, Ubuntu and Envoy's image. On macOS: /etc/ssl/cert.pem.
              trusted_ca: {filename: /etc/ssl/certs/ca-certificates.crt}
              match_typed_subject_alt_names:
                - {san_type: DNS, matcher: {exact: api.anthropic.com}}
    - name: openai
      type: LOGICAL_DNS
      dns_lookup_family: V4_PREFERRED
      load_assignment:
        cluster_name: openai
        endpoints:
          - lb_endpoints:
              - endpoint:
                  address:
                    socket_address: {address: api.openai.com, port_value: 443}
      transport_socket:
        name: envoy.transport_sockets.tls
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext
          sni: api.openai.com
          common_tls_context:
            validation_context:
              # Debian, Ubuntu and Envoy's image. On macOS: /etc/ssl/cert.pem.
              trusted_ca: {filename: /etc/ssl/certs/ca-certificates.crt}
              match_typed_subject_alt_names:
                - {san_type: DNS, matcher: {exact: api.openai.com}}

# Turns parts of Remit's metric names into labels, for whichever stats sink or admin port you add.
stats_config:
  stats_tags:
    - {tag_name: verb, regex: '^wasmcustom\.remit\..*?(\.verb\.([^.]+))'}
    - {tag_name: stage, regex: '^wasmcustom\.remit\..*?(\.stage\.([^.]+))'}
    - {tag_name: reason, regex: '^wasmcustom\.remit\..*?(\.reason\.([^.]+))'}
