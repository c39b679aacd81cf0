# Prometheus rules for Remit. The dashboard needs the first group.
groups:
  # Verb, stage and reason arrive as labels where the proxy has Remit's `stats_tags`, and as part of the metric's name
  # where it has not, as in Istio. These rules give both one form.
  - name: remit-series
    rules:
      - record: remit:decisions:total
        expr: |
          remit_decisions or label_replace(
            label_replace({__name__=~"remit_decisions_verb_.+"}, "verb", "$1", "__name__", ".+_verb_(.+)_stage_.+"),
            "stage", "$1", "__name__", ".+_stage_(.+)")
      - record: remit:reasons:total
        expr: |
          remit_reasons or
          label_replace({__name__=~"remit_reasons_reason_.+"}, "reason", "$1", "__name__", "remit_reasons_reason_(.+)")
      # Envoy's own counter. It has the plugin's name in it, to which Istio adds the namespace.
      - record: remit:vm_reloads:total
        expr: sum by (job, instance) ({__name__=~"envoy_wasm_.*remit.*_vm_reload_(success|failure)"})

  - name: remit-alerts
    rules:
      - alert: RemitKill
        expr: sum by (job, instance) (increase(remit:decisions:total{verb="kill"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: A call was so far outside its agent's remit that the reply was ended, or in observe mode would have been.
          description: Treat the agent as hijacked. Search the proxy's log for "remit decision", and consider `remit revoke`.
      - alert: RemitRefusals
        expr: sum by (job, instance) (increase(remit:decisions:total{verb="deny"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Calls were refused, or in observe mode would have been.
          description: Search the proxy's log for "remit decision". If the work is honest, issue a wider descriptor.
      - alert: RemitUnreadableTraffic
        expr: sum by (job, instance) (increase(remit:reasons:total{reason="unreadable"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Traffic that could carry a call was malformed, unknown or over a limit.
          description: The record's `cause` says which. A new provider endpoint may need an entry in `routes`.
      - alert: RemitDescriptorExpiring
        expr: min by (job) (remit_descriptor_expiry_seconds and remit_descriptors_bound > 0) < 7 * 86400
        labels: {severity: warning}
        annotations:
          summary: A descriptor expires in {{ $value | humanizeDuration }}.
          description: From then on all of its agent's calls are denied. `remit verify` names it; issue its successor.
      - alert: RemitDescriptorUnbound
        expr: |
          max by (job) (remit_descriptors_unbound) > 0 or
          sum by (job) (increase(remit:reasons:total{reason=~"no_identity|no_descriptor|descriptor_.+"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: A descriptor does not bind, or an agent is calling without one.
          description: "`remit verify` says why a descriptor does not bind, and the records name the caller."
      - alert: RemitNoTraffic
        expr: sum by (job) (increase(remit_exchanges[10m])) == 0
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: The filter has seen no LLM or MCP traffic for six hours.
          description: Either the agents are idle or they go round the proxy. Run `remit doctor` with an agent's base URL.
      - alert: RemitAbsent
        expr: absent(remit_exchanges)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No proxy reports Remit's metrics.
          description: Either the filter is not loaded or its proxies are not scraped.
      - alert: RemitVmRestarts
        expr: increase(remit:vm_reloads:total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: The filter crashed, and Envoy replaced its VM or tried to.
          description: Exchanges under way were cut off. The proxy's log has the cause; please report it.
