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
  targetRefs:
  - group: gateway.networking.k8s.io
    kind: Gateway
    name: remit-egress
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
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: remit-egress
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  targetRefs:
  - group: gateway.networking.k8s.io
    kind: Gateway
    name: remit-egress
  rules:
  - from:
    - source:
        namespaces:
        - agents
---
# The decision logs. A waypoint takes no EnvoyFilter, so add to meshConfig.extensionProviders:
#   - {"name":"remit","envoyFileAccessLog":{"path":"/dev/stdout","logFormat":{"labels":{"time":"%START_TIME%","host":"%REQ(:AUTHORITY)%","status":"%RESPONSE_CODE%","proxy":"%HOSTNAME%","decisions":"%FILTER_STATE(wasm.remit:PLAIN)%"}}}}
#   - {"name":"remit-records","envoyOtelAls":{"service":"remit-console.remit.svc.cluster.local","port":8790,"logFormat":{"text":"remit","labels":{"credential":"%ENVIRONMENT(REMIT_FILTER_TOKEN)%","decisions":"%FILTER_STATE(wasm.remit:PLAIN)%","proxy":"%HOSTNAME%"}}}}
apiVersion: telemetry.istio.io/v1
kind: Telemetry
metadata:
  name: remit
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  targetRefs:
  - group: gateway.networking.k8s.io
    kind: Gateway
    name: remit-egress
  accessLogging:
  - providers:
    - name: remit
  - providers:
    - name: remit-records
    filter:
      expression: "'wasm.remit' in filter_state"
---
# One replica: replicas share no sessions, and ztunnel does not keep a caller to one of them.
apiVersion: v1
kind: ConfigMap
metadata:
  name: remit-egress
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
data:
  deployment: "{\"spec\":{\"replicas\":1,\"template\":{\"spec\":{\"containers\":[{\"name\":\"istio-proxy\",\"env\":[{\"name\":\"REMIT_FILTER_TOKEN\",\"valueFrom\":{\"secretKeyRef\":{\"name\":\"remit-filter\",\"key\":\"REMIT_FILTER_TOKEN\"}}}]}]}}}}"
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: remit-egress
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  gatewayClassName: istio-waypoint
  infrastructure:
    parametersRef:
      group: ""
      kind: ConfigMap
      name: remit-egress
  listeners:
  - name: mesh
    port: 15008
    protocol: HBONE
    allowedRoutes:
      namespaces:
        from: All
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata:
  name: remit-api.anthropic.com
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
    istio.io/use-waypoint: remit-egress
spec:
  hosts:
  - api.anthropic.com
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
kind: ServiceEntry
metadata:
  name: remit-api.openai.com
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
    istio.io/use-waypoint: remit-egress
spec:
  hosts:
  - api.openai.com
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
kind: ServiceEntry
metadata:
  name: remit-generativelanguage.googleapis.com
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
    istio.io/use-waypoint: remit-egress
spec:
  hosts:
  - generativelanguage.googleapis.com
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
# A waypoint has a cluster for another service only if one of its own is routed there.
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: remit-remit-console.invalid
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
spec:
  hosts:
  - remit-console.invalid
  http:
  - route:
    - destination:
        host: remit-console.remit.svc.cluster.local
        port:
          number: 8790
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata:
  name: remit-remit-console.invalid
  namespace: remit
  labels:
    app.kubernetes.io/part-of: remit
    istio.io/use-waypoint: remit-egress
spec:
  hosts:
  - remit-console.invalid
  resolution: DNS
  ports:
  - name: http
    number: 8790
    protocol: HTTP
    targetPort: 8790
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
          kubernetes.io/metadata.name: remit
      podSelector:
        matchLabels:
          gateway.networking.k8s.io/gateway-name: remit-egress
    ports:
    - port: 15008
