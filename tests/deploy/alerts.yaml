# For `promtool test rules`: what takes too long to show on a real proxy.
rule_files: [../../envoy/monitoring/rules.yaml]
tests:
  - name: a healthy proxy, and one with descriptors off, raise nothing
    interval: 1m
    input_series:
      - {series: 'remit_exchanges{job="a"}', values: 0+1x500}
      - {series: 'remit_descriptors_bound{job="a"}', values: 1x500}
      - {series: 'remit_descriptors_unbound{job="a"}', values: 0x500}
      - {series: 'remit_descriptor_expiry_seconds{job="a"}', values: 864000-60x500}
      - {series: 'remit_decisions{job="a", verb="allow", stage="none"}', values: 0+1x500}
      - {series: 'remit_decisions{job="a", verb="deny", stage="drift"}', values: 3x500}
      - {series: 'remit_descriptors_bound{job="b"}', values: 0x500}
      - {series: 'remit_descriptor_expiry_seconds{job="b"}', values: 0x500}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 8h, exp_samples: []}

  - name: silence fires after six hours, and missing metrics after ten minutes
    interval: 1m
    input_series:
      - {series: 'remit_exchanges{job="a"}', values: 5x400 stale}
    promql_expr_test:
      - {expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 5h, exp_samples: []}
      - {expr: *firing, eval_time: 390m, exp_samples: [{labels: '{alertname="RemitNoTraffic"}', value: 1}]}
      - {expr: *firing, eval_time: 7h, exp_samples: [{labels: '{alertname="RemitAbsent"}', value: 1}]}

  - name: a caller without a descriptor counts as unbound
    interval: 1m
    input_series:
      - {series: 'remit_exchanges{job="a"}', values: 0+1x9}
      - {series: 'remit_reasons_reason_no_descriptor{job="a"}', values: 0 0 1x7}
    promql_expr_test:
      - {expr: *firing, eval_time: 8m, exp_samples: [{labels: '{alertname="RemitDescriptorUnbound"}', value: 1}]}
