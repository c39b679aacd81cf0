# Serves the module. Fill it before you apply the rest, since a proxy that cannot get the module refuses traffic:
#   kubectl apply -f THIS_FILE -l remit=first
#   kubectl -n envoy-gateway-system rollout status statefulset/remit-module
#   remit module --out remit.wasm
#   kubectl -n envoy-gateway-system cp remit.wasm remit-module-0:/data/0000000000000000000000000000000000000000000000000000000000000000.wasm
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: remit-module
  namespace: envoy-gateway-system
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
  namespace: envoy-gateway-system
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
  namespace: envoy-gateway-system
  labels:
    app.kubernetes.io/part-of: remit
spec:
  selector:
    app: remit-console
  ports:
  - name: http2
    port: 8790
---
# The proxy's pods, its decision logs and the clusters that the filter calls.
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: EnvoyProxy
metadata:
  name: remit-egress
  namespace: envoy-gateway-system
  labels:
    app.kubernetes.io/part-of: remit
spec:
  provider:
    type: Kubernetes
    kubernetes:
      envoyService:
        name: remit-egress
        type: ClusterIP
        patch:
          type: StrategicMerge
          value:
            spec:
              sessionAffinity: ClientIP
      envoyDeployment:
        container:
          env:
          - name: REMIT_FILTER_TOKEN
            valueFrom:
              secretKeyRef:
                name: remit-filter
                key: REMIT_FILTER_TOKEN
  bootstrap:
    type: Merge
    value: |
      static_resources:
        clusters:
        - name: remit-console
          type: LOGICAL_DNS
          dns_lookup_family: V4_PREFERRED
          load_assignment:
            cluster_name: remit-console
            endpoints:
            - lb_endpoints:
              - endpoint:
                  address:
                    socket_address:
                      address: remit-console.envoy-gateway-system.svc.cluster.local
                      port_value: 8790
          circuit_breakers:
            thresholds:
            - max_connections: 100000
              max_pending_requests: 100000
              max_requests: 100000
  shutdown:
    drainTimeout: 600s
  telemetry:
    accessLog:
      settings:
      - format:
          type: JSON
          json:
            time: "%START_TIME%"
            host: "%REQ(:AUTHORITY)%"
            status: "%RESPONSE_CODE%"
            proxy: "%HOSTNAME%"
            decisions: "%FILTER_STATE(wasm.remit:PLAIN)%"
        sinks:
        - type: File
          file:
            path: /dev/stdout
      - format:
          type: JSON
          json:
            credential: "%ENVIRONMENT(REMIT_FILTER_TOKEN)%"
            decisions: "%FILTER_STATE(wasm.remit:PLAIN)%"
            proxy: "%HOSTNAME%"
        matches:
        - "'wasm.remit' in filter_state"
        sinks:
        - type: OpenTelemetry
          openTelemetry:
            host: remit-console.envoy-gateway-system.svc.cluster.local
            port: 8790
---
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: EnvoyExtensionPolicy
metadata:
  name: remit-egress
  namespace: envoy-gateway-system
  labels:
    app.kubernetes.io/part-of: remit
spec:
  targetRefs:
  - group: gateway.networking.k8s.io
    kind: Gateway
    name: remit-egress
  wasm:
  - name: remit
    code:
      type: HTTP
      http:
        url: http://remit-module.envoy-gateway-system.svc.cluster.local:8080/0000000000000000000000000000000000000000000000000000000000000000.wasm
        sha256: "0000000000000000000000000000000000000000000000000000000000000000"
    failOpen: false
    env:
      hostKeys:
      - REMIT_FILTER_TOKEN
    config:
      intent_descriptor:
        enabled: true
        trusted_pubkey: 41b1183877b2622a9eae6b030b7872c9fbb5c826d044972bc1072e7768e274d0
        descriptors:
        - eyJhbGciOiJFZERTQSIsInR5cCI6InJlbWl0LWRlc2NyaXB0b3Irand0In0.eyJ2IjoxLCJqdGkiOiIxNDU5ZjBhMjhiMDcxOTI5ZGJkYTVjMjAiLCJuYmYiOjE3MzU2ODk2MDAsImV4cCI6NDg4OTI4OTYwMCwiYWdlbnQiOnsidHlwZSI6Indvcmtsb2FkIiwic3ViamVjdCI6InNwaWZmZTovL2NsdXN0ZXIubG9jYWwvbnMvYWdlbnRzL3NhL2F1ZGl0LWJvdCJ9LCJwdXJwb3NlIjoiTmlnaHRseSBkZXBlbmRlbmN5IGF1ZGl0IiwiYWNjZXNzX21vZGUiOiJyZWFkX29ubHkiLCJlZ3Jlc3NfY2xhc3NlcyI6WyJ2dWxuLWRiIl19.ljKljSTL9EkoSBf7CfGUP9dZgZoQmGjAuMfprGqVYXXkNrEV32CXMuQRcZEs12dzvY8kkiTfF42rKlrsGjLfCA
      identity:
        source: peer
      console:
        cluster: remit-console
        cosigner: did:key:z6MkqySjCrEEt1S7qdspfFmN87RFwqoDHJWJVwbuZUQL7gij
        hold_bytes: 524288
      guarded_hosts:
      - remit-to-anthropic.envoy-gateway-system.svc.cluster.local
      - remit-to-openai.envoy-gateway-system.svc.cluster.local
      - remit-to-gemini.envoy-gateway-system.svc.cluster.local
      rendered_from: ea114ac99820:dce8a62f691d
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: remit-egress
  labels:
    app.kubernetes.io/part-of: remit
spec:
  controllerName: gateway.envoyproxy.io/gatewayclass-controller
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: remit-egress
  namespace: envoy-gateway-system
  labels:
    app.kubernetes.io/part-of: remit
spec:
  gatewayClassName: remit-egress
  infrastructure:
    parametersRef:
      group: gateway.envoyproxy.io
      kind: EnvoyProxy
      name: remit-egress
  listeners:
  - name: agents
    port: 443
    protocol: HTTPS
    tls:
      mode: Terminate
      certificateRefs:
      - name: remit-egress-tls
---
# Among these is the buffer that `hold_bytes` relies on.
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: ClientTrafficPolicy
metadata:
  name: remit-egress
  namespace: envoy-gateway-system
  labels:
    app.kubernetes.io/part-of: remit
spec:
  targetRefs:
  - group: gateway.networking.k8s.io
    kind: Gateway
    name: remit-egress
  connection:
    bufferLimit: "1048576"
  http2:
    initialStreamWindowSize: "1048576"
  timeout:
    http:
      streamIdleTimeout: 3660s
  tls:
    clientValidation:
      caCertificateRefs:
      - group: ""
        kind: ConfigMap
        name: remit-agents-ca
---
# The way to api.anthropic.com.
apiVersion: v1
kind: Service
metadata:
  name: remit-to-anthropic
  namespace: envoy-gateway-system
  labels:
    app.kubernetes.io/part-of: remit
spec:
  type: ExternalName
  externalName: remit-egress.envoy-gateway-system.svc.cluster.local
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: remit-to-anthropic
  namespace: envoy-gateway-system
  labels:
    app.kubernetes.io/part-of: remit
spec:
  parentRefs:
  - name: remit-egress
  hostnames:
  - remit-to-anthropic.envoy-gateway-system.svc.cluster.local
  rules:
  - filters:
    - type: URLRewrite
      urlRewrite:
        hostname: api.anthropic.com
    backendRefs:
    - group: gateway.envoyproxy.io
      kind: Backend
      name: remit-to-anthropic
    timeouts:
      request: 0s
---
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: Backend
metadata:
  name: remit-to-anthropic
  namespace: envoy-gateway-system
  labels:
    app.kubernetes.io/part-of: remit
spec:
  endpoints:
  - fqdn:
      hostname: api.anthropic.com
      port: 443
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata:
  name: remit-to-anthropic
  namespace: envoy-gateway-system
  labels:
    app.kubernetes.io/part-of: remit
spec:
  targetRefs:
  - group: gateway.envoyproxy.io
    kind: Backend
    name: remit-to-anthropic
  validation:
    hostname: api.anthropic.com
    wellKnownCACertificates: System
---
# The way to api.openai.com.
apiVersion: v1
kind: Service
metadata:
  name: remit-to-openai
  namespace: envoy-gateway-system
  labels:
    app.kubernetes.io/part-of: remit
spec:
  type: ExternalName
  externalName: remit-egress.envoy-gateway-system.svc.cluster.local
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: remit-to-openai
  namespace: envoy-gateway-system
  labels:
    app.kubernetes.io/part-of: remit
spec:
  parentRefs:
  - name: remit-egress
  hostnames:
  - remit-to-openai.envoy-gateway-system.svc.cluster.local
  rules:
  - filters:
    - type: URLRewrite
      urlRewrite:
        hostname: api.openai.com
    backendRefs:
    - group: gateway.envoyproxy.io
      kind: Backend
      name: remit-to-openai
    timeouts:
      request: 0s
---
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: Backend
metadata:
  name: remit-to-openai
  namespace: envoy-gateway-system
  labels:
    app.kubernetes.io/part-of: remit
spec:
  endpoints:
  - fqdn:
      hostname: api.openai.com
      port: 443
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata:
  name: remit-to-openai
  namespace: envoy-gateway-system
  labels:
    app.kubernetes.io/part-of: remit
spec:
  targetRefs:
  - group: gateway.envoyproxy.io
    kind: Backend
    name: remit-to-openai
  validation:
    hostname: api.openai.com
    wellKnownCACertificates: System
---
# The way to generativelanguage.googleapis.com.
apiVersion: v1
kind: Service
metadata:
  name: remit-to-gemini
  namespace: envoy-gateway-system
  labels:
    app.kubernetes.io/part-of: remit
spec:
  type: ExternalName
  externalName: remit-egress.envoy-gateway-system.svc.cluster.local
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: remit-to-gemini
  namespace: envoy-gateway-system
  labels:
    app.kubernetes.io/part-of: remit
spec:
  parentRefs:
  - name: remit-egress
  hostnames:
  - remit-to-gemini.envoy-gateway-system.svc.cluster.local
  rules:
  - filters:
    - type: URLRewrite
      urlRewrite:
        hostname: generativelanguage.googleapis.com
    backendRefs:
    - group: gateway.envoyproxy.io
      kind: Backend
      name: remit-to-gemini
    timeouts:
      request: 0s
---
apiVersion: gateway.envoyproxy.io/v1alpha1
kind: Backend
metadata:
  name: remit-to-gemini
  namespace: envoy-gateway-system
  labels:
    app.kubernetes.io/part-of: remit
spec:
  endpoints:
  - fqdn:
      hostname: generativelanguage.googleapis.com
      port: 443
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata:
  name: remit-to-gemini
  namespace: envoy-gateway-system
  labels:
    app.kubernetes.io/part-of: remit
spec:
  targetRefs:
  - group: gateway.envoyproxy.io
    kind: Backend
    name: remit-to-gemini
  validation:
    hostname: generativelanguage.googleapis.com
    wellKnownCACertificates: System
---
# Only agents can use the gateway.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: remit-egress
  namespace: envoy-gateway-system
  labels:
    app.kubernetes.io/part-of: remit
spec:
  podSelector:
    matchLabels:
      gateway.envoyproxy.io/owning-gateway-name: remit-egress
  policyTypes:
  - Ingress
  ingress:
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: agents
      podSelector:
        matchLabels:
          remit: agent
    ports:
    - port: 10443
  - ports:
    - port: 19001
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
  ANTHROPIC_BASE_URL: https://remit-to-anthropic.envoy-gateway-system.svc.cluster.local
  ANTHROPIC_API_URL: https://remit-to-anthropic.envoy-gateway-system.svc.cluster.local
  OPENAI_BASE_URL: https://remit-to-openai.envoy-gateway-system.svc.cluster.local/v1
  OPENAI_API_BASE: https://remit-to-openai.envoy-gateway-system.svc.cluster.local/v1
  GOOGLE_GEMINI_BASE_URL: https://remit-to-gemini.envoy-gateway-system.svc.cluster.local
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
          kubernetes.io/metadata.name: envoy-gateway-system
      podSelector:
        matchLabels:
          gateway.envoyproxy.io/owning-gateway-name: remit-egress
    ports:
    - port: 10443
