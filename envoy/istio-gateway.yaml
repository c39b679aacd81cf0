apiVersion: v1
kind: Namespace
metadata:
  name: remit
  labels:
    app.kubernetes.io/part-of: remit
    remit: first
---
# Serves the module. Fill it before you apply the rest, since a proxy that cannot get the module refuses traffic:
#   kubectl apply -f THIS_FILE -l remit=first
#   kubectl -n remit rollout status statefulset/remit-module
#   remit module --out remit.wasm
#   kubectl -n remit cp remit.wasm remit-module-0:/data/0000000000000000000000000000000000000000000000000000000000000000.wasm
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: remit-module
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
    remit: first
spec:
  serviceName: remit-module
  selector:
    matchLabels:
      app: remit-module
  template:
    metadata:
      labels:
        app: remit-module
        sidecar.istio.io/inject: "false"
        istio.io/dataplane-mode: none
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        fsGroup: 65534
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: remit-module
        volumeMounts:
        - name: data
          mountPath: /data
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
        image: busybox:1.37
        command:
        - httpd
        - -f
        - -p
        - "8080"
        - -h
        - /data
  volumeClaimTemplates:
  - metadata:
      name: data
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 1Gi
---
apiVersion: v1
kind: Service
metadata:
  name: remit-module
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
    remit: first
spec:
  selector:
    app: remit-module
  ports:
  - name: http
    port: 8080
---
# Where the filter asks a human, and its records go.
apiVersion: v1
kind: Service
metadata:
  name: remit-console
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  selector:
    app: remit-console
  ports:
  - name: http2
    port: 8790
---
apiVersion: extensions.istio.io/v1alpha1
kind: WasmPlugin
metadata:
  name: remit
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  selector:
    matchLabels:
      app: remit-egress
  url: http://remit-module.remit.svc.cluster.local:8080/0000000000000000000000000000000000000000000000000000000000000000.wasm
  sha256: "0000000000000000000000000000000000000000000000000000000000000000"
  failStrategy: FAIL_RELOAD
  vmConfig:
    env:
    - name: REMIT_FILTER_TOKEN
      valueFrom: HOST
  pluginConfig:
    intent_descriptor:
      enabled: true
      trusted_pubkey: 41b1183877b2622a9eae6b030b7872c9fbb5c826d044972bc1072e7768e274d0
      descriptors:
      - eyJhbGciOiJFZERTQSIsInR5cCI6InJlbWl0LWRlc2NyaXB0b3Irand0In0.eyJ2IjoxLCJqdGkiOiIxNDU5ZjBhMjhiMDcxOTI5ZGJkYTVjMjAiLCJuYmYiOjE3MzU2ODk2MDAsImV4cCI6NDg4OTI4OTYwMCwiYWdlbnQiOnsidHlwZSI6Indvcmtsb2FkIiwic3ViamVjdCI6InNwaWZmZTovL2NsdXN0ZXIubG9jYWwvbnMvYWdlbnRzL3NhL2F1ZGl0LWJvdCJ9LCJwdXJwb3NlIjoiTmlnaHRseSBkZXBlbmRlbmN5IGF1ZGl0IiwiYWNjZXNzX21vZGUiOiJyZWFkX29ubHkiLCJlZ3Jlc3NfY2xhc3NlcyI6WyJ2dWxuLWRiIl19.ljKljSTL9EkoSBf7CfGUP9dZgZoQmGjAuMfprGqVYXXkNrEV32CXMuQRcZEs12dzvY8kkiTfF42rKlrsGjLfCA
    identity:
      source: peer
    console:
      cluster: outbound|8790||remit-console.remit.svc.cluster.local
      cosigner: did:key:z6MkqySjCrEEt1S7qdspfFmN87RFwqoDHJWJVwbuZUQL7gij
      hold_bytes: 524288
    guarded_hosts:
    - api.anthropic.com
    - api.openai.com
    - generativelanguage.googleapis.com
    rendered_from: ea114ac99820:8955160a2615
---
# The decision logs, the buffer that `hold_bytes` relies on, and an end to streams that have hung.
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: remit
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  workloadSelector:
    labels:
      app: remit-egress
  configPatches:
  - applyTo: LISTENER
    match:
      context: GATEWAY
    patch:
      operation: MERGE
      value:
        per_connection_buffer_limit_bytes: 1048576
  - applyTo: NETWORK_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
    patch:
      operation: MERGE
      value:
        name: envoy.filters.network.http_connection_manager
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
          access_log:
          - name: envoy.access_loggers.stdout
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.access_loggers.stream.v3.StdoutAccessLog
              log_format:
                json_format:
                  time: "%START_TIME%"
                  host: "%REQ(:AUTHORITY)%"
                  status: "%RESPONSE_CODE%"
                  proxy: "%HOSTNAME%"
                  decisions: "%FILTER_STATE(wasm.remit:PLAIN)%"
            filter:
              extension_filter:
                name: envoy.access_loggers.extension_filters.cel
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                  expression: "'wasm.remit' in filter_state"
          - name: envoy.access_loggers.open_telemetry
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.access_loggers.open_telemetry.v3.OpenTelemetryAccessLogConfig
              common_config:
                log_name: remit
                buffer_flush_interval: 0.2s
                grpc_service:
                  envoy_grpc:
                    cluster_name: outbound|8790||remit-console.remit.svc.cluster.local
                    authority: remit-console.remit.svc.cluster.local:8790
                  initial_metadata:
                  - key: x-envoy-retry-on
                    value: reset,gateway-error
                  - key: x-envoy-retry-grpc-on
                    value: unavailable
                grpc_stream_retry_policy:
                  num_retries: 8
                  retry_back_off:
                    base_interval: 0.5s
                    max_interval: 10s
              attributes:
                values:
                - key: credential
                  value:
                    string_value: "%ENVIRONMENT(REMIT_FILTER_TOKEN)%"
                - key: decisions
                  value:
                    string_value: "%FILTER_STATE(wasm.remit:PLAIN)%"
                - key: proxy
                  value:
                    string_value: "%HOSTNAME%"
            filter:
              extension_filter:
                name: envoy.access_loggers.extension_filters.cel
                typed_config:
                  "@type": type.googleapis.com/envoy.extensions.access_loggers.filters.cel.v3.ExpressionFilter
                  expression: "'wasm.remit' in filter_state"
          stream_idle_timeout: 3660s
          http2_protocol_options:
            initial_stream_window_size: 1048576
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: remit-egress
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  selector:
    matchLabels:
      app: remit-egress
  rules:
  - from:
    - source:
        namespaces:
        - agents
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: remit-egress
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
---
# Istio's injector fills in the image.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: remit-egress
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  selector:
    matchLabels:
      app: remit-egress
  template:
    metadata:
      labels:
        app: remit-egress
        sidecar.istio.io/inject: "true"
      annotations:
        inject.istio.io/templates: gateway
        proxy.istio.io/config: "terminationDrainDuration: 600s"
    spec:
      serviceAccountName: remit-egress
      terminationGracePeriodSeconds: 605
      containers:
      - name: istio-proxy
        image: auto
        env:
        - name: REMIT_FILTER_TOKEN
          valueFrom:
            secretKeyRef:
              name: remit-filter
              key: REMIT_FILTER_TOKEN
        securityContext:
          runAsUser: 1337
          runAsGroup: 1337
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
---
apiVersion: v1
kind: Service
metadata:
  name: remit-egress
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  selector:
    app: remit-egress
  ports:
  - name: https
    port: 8443
---
# The certificate that an agent's sidecar presents here is the agent's identity.
apiVersion: networking.istio.io/v1
kind: Gateway
metadata:
  name: remit-egress
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  selector:
    app: remit-egress
  servers:
  - hosts:
    - ./*
    port:
      name: https
      number: 8443
      protocol: HTTPS
    tls:
      mode: ISTIO_MUTUAL
---
# Replicas share no sessions, so each agent's pod keeps to one of them.
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  name: remit-egress
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  host: remit-egress.remit.svc.cluster.local
  trafficPolicy:
    tls:
      mode: ISTIO_MUTUAL
    loadBalancer:
      consistentHash:
        useSourceIp: true
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata:
  name: remit-api.anthropic.com
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  hosts:
  - api.anthropic.com
  exportTo:
  - '.'
  - agents
  resolution: DNS
  ports:
  - name: http
    number: 80
    protocol: HTTP
    targetPort: 443
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  name: remit-api.anthropic.com
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  host: api.anthropic.com
  exportTo:
  - '.'
  trafficPolicy:
    portLevelSettings:
    - port:
        number: 80
      tls:
        mode: SIMPLE
        sni: api.anthropic.com
        subjectAltNames:
        - api.anthropic.com
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: remit-api.anthropic.com
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  hosts:
  - api.anthropic.com
  exportTo:
  - '.'
  - agents
  gateways:
  - mesh
  - remit-egress
  http:
  - match:
    - gateways:
      - mesh
      port: 80
    route:
    - destination:
        host: remit-egress.remit.svc.cluster.local
        port:
          number: 8443
  - route:
    - destination:
        host: api.anthropic.com
        port:
          number: 80
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata:
  name: remit-api.openai.com
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  hosts:
  - api.openai.com
  exportTo:
  - '.'
  - agents
  resolution: DNS
  ports:
  - name: http
    number: 80
    protocol: HTTP
    targetPort: 443
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  name: remit-api.openai.com
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  host: api.openai.com
  exportTo:
  - '.'
  trafficPolicy:
    portLevelSettings:
    - port:
        number: 80
      tls:
        mode: SIMPLE
        sni: api.openai.com
        subjectAltNames:
        - api.openai.com
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: remit-api.openai.com
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  hosts:
  - api.openai.com
  exportTo:
  - '.'
  - agents
  gateways:
  - mesh
  - remit-egress
  http:
  - match:
    - gateways:
      - mesh
      port: 80
    route:
    - destination:
        host: remit-egress.remit.svc.cluster.local
        port:
          number: 8443
  - route:
    - destination:
        host: api.openai.com
        port:
          number: 80
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata:
  name: remit-generativelanguage.googleapis.com
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  hosts:
  - generativelanguage.googleapis.com
  exportTo:
  - '.'
  - agents
  resolution: DNS
  ports:
  - name: http
    number: 80
    protocol: HTTP
    targetPort: 443
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  name: remit-generativelanguage.googleapis.com
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  host: generativelanguage.googleapis.com
  exportTo:
  - '.'
  trafficPolicy:
    portLevelSettings:
    - port:
        number: 80
      tls:
        mode: SIMPLE
        sni: generativelanguage.googleapis.com
        subjectAltNames:
        - generativelanguage.googleapis.com
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: remit-generativelanguage.googleapis.com
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  hosts:
  - generativelanguage.googleapis.com
  exportTo:
  - '.'
  - agents
  gateways:
  - mesh
  - remit-egress
  http:
  - match:
    - gateways:
      - mesh
      port: 80
    route:
    - destination:
        host: remit-egress.remit.svc.cluster.local
        port:
          number: 8443
  - route:
    - destination:
        host: generativelanguage.googleapis.com
        port:
          number: 80
---
# Give each agent's pod the label remit=agent, and its container these variables:
#   envFrom: [{configMapRef: {name: remit-agent}}]
apiVersion: v1
kind: ConfigMap
metadata:
  name: remit-agent
  namespace: agents
  labels:
    app.kubernetes.io/part-of: remit
data:
  ANTHROPIC_BASE_URL: http://api.anthropic.com
  ANTHROPIC_API_URL: http://api.anthropic.com
  OPENAI_BASE_URL: http://api.openai.com/v1
  OPENAI_API_BASE: http://api.openai.com/v1
  GOOGLE_GEMINI_BASE_URL: http://generativelanguage.googleapis.com
---
# All that an agent's pod can connect to, unless another NetworkPolicy allows more.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: remit-agent
  namespace: agents
  labels:
    app.kubernetes.io/part-of: remit
spec:
  podSelector:
    matchLabels:
      remit: agent
  policyTypes:
  - Egress
  egress:
  - to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: kube-system
    ports:
    - port: 53
      protocol: UDP
    - port: 53
      protocol: TCP
  - to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: istio-system
      podSelector:
        matchLabels:
          app: istiod
    ports:
    - port: 15012
  - to:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: remit
      podSelector:
        matchLabels:
          app: remit-egress
    ports:
    - port: 8443
