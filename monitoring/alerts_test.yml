# Run with `promtool test rules monitoring/alerts_test.yml`.
evaluation_interval: 1m

rule_files:
  - alerts.yml

tests:
  - name: a healthy installation fires nothing
    interval: 1m
    input_series:
      - { series: 'up{job="hookyard", instance="a"}', values: 1x30 }
      - { series: 'hookyard_database_up{instance="a"}', values: 1x30 }
      - { series: 'hookyard_job_stalled{instance="a", name="dispatcher"}', values: 0x30 }
      - { series: hookyard_oldest_due_delivery_seconds, values: 1x30 }
      - { series: 'hookyard_errors_total{kind="internal"}', values: 0x30 }
      # One customer's receiver causes most attempts, and they all fail.
      - { series: 'hookyard_attempts_total{outcome="timeout"}', values: 0+90x30 }
      - { series: 'hookyard_attempts_total{outcome="success"}', values: 0+10x30 }
      - { series: hookyard_endpoints_failing, values: 1x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 30m, exp_samples: [] }

  - name: one server is down, and then the other
    interval: 1m
    input_series:
      - { series: 'up{job="hookyard", instance="a"}', values: 0x20 }
      - { series: 'up{job="hookyard", instance="b"}', values: 1x10 0x10 }
    alert_rule_test:
      - alertname: HookyardServerDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: warning, job: hookyard, instance: a }
            exp_annotations: { summary: a does not respond to scrapes }
      - { alertname: HookyardDown, eval_time: 5m, exp_alerts: [] }
      - alertname: HookyardDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: No server responds to scrapes }

  - name: a database outage fires one alert, not one for each job
    interval: 1m
    input_series:
      - { series: 'hookyard_database_up{instance="a"}', values: 0x20 }
      - { series: 'hookyard_job_stalled{instance="a", name="dispatcher"}', values: 1x20 }
    alert_rule_test:
      - alertname: HookyardDatabaseDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: Postgres is unreachable or read-only }
      - { alertname: HookyardDeliveryStalled, eval_time: 15m, exp_alerts: [] }

  - name: a stalled job is critical only if it delays deliveries
    interval: 1m
    input_series:
      - { series: 'hookyard_database_up{instance="a"}', values: 1x20 }
      - { series: 'hookyard_job_stalled{instance="a", name="recorder"}', values: 1x20 }
      - { series: 'hookyard_job_stalled{instance="a", name="purge"}', values: 1x20 }
    alert_rule_test:
      - alertname: HookyardDeliveryStalled
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a, name: recorder }
            exp_annotations: { summary: recorder makes no progress on a }
      - alertname: HookyardJobStalled
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, name: purge }
            exp_annotations: { summary: purge makes no progress on a }

  - name: deliveries wait
    interval: 1m
    input_series:
      - { series: hookyard_oldest_due_delivery_seconds, values: 0+60x80 }
      - { series: hookyard_oldest_blocked_delivery_seconds, values: 0+60x80 }
    alert_rule_test:
      - alertname: HookyardDeliveriesDelayed
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: A delivery has been due for over 5 minutes }
      - { alertname: HookyardOrderedEndpointBlocked, eval_time: 20m, exp_alerts: [] }
      - alertname: HookyardOrderedEndpointBlocked
        eval_time: 75m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A delivery has waited behind an earlier event for over an hour

  - name: errors are counted
    interval: 1m
    input_series:
      - { series: 'hookyard_errors_total{kind="internal"}', values: 0x14 1x5 }
      - { series: 'hookyard_publishes_refused_total{error="invalid_payload"}', values: 0+1x20 }
      - { series: 'hookyard_attempts_total{outcome="dns"}', values: 0+90x20 }
      - { series: 'hookyard_attempts_total{outcome="success"}', values: 0+10x20 }
      - { series: hookyard_endpoints_failing, values: 50x20 }
    alert_rule_test:
      - alertname: HookyardInternalErrors
        eval_time: 17m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: A server logged an internal error }
      - alertname: HookyardPublishesRejected
        eval_time: 17m
        exp_alerts:
          - exp_labels: { severity: warning, error: invalid_payload }
            exp_annotations: { summary: Publishes are rejected with invalid_payload }
      - alertname: HookyardOutboundNetworkFailing
        eval_time: 17m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: "Most attempts get no response, at several endpoints" }
