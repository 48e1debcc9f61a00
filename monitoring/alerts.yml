# Prometheus alerting rules for Hookyard. docs/operations.md says what to do about each alert.
#
# They assume that one installation is scraped as the job "hookyard".
groups:
  - name: hookyard
    rules:
      - alert: HookyardServerDown
        expr: up{job="hookyard"} == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} does not respond to scrapes"

      - alert: HookyardDown
        expr: absent(up{job="hookyard"} == 1)
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: No server responds to scrapes

      - alert: HookyardDatabaseDown
        expr: min(hookyard_database_up) == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Postgres is unreachable or read-only

      - alert: HookyardDeliveryStalled
        expr: >
          hookyard_job_stalled{name=~"dispatcher|recorder|queue_scanner|run_processor"} == 1
          and on (instance) hookyard_database_up == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.name }} makes no progress on {{ $labels.instance }}"

      - alert: HookyardJobStalled
        expr: >
          hookyard_job_stalled{name!~"dispatcher|recorder|queue_scanner|run_processor"} == 1
          and on (instance) hookyard_database_up == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.name }} makes no progress on {{ $labels.instance }}"

      - alert: HookyardDeliveriesDelayed
        expr: max(hookyard_oldest_due_delivery_seconds) > 300
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A delivery has been due for over 5 minutes

      - alert: HookyardOrderedEndpointBlocked
        expr: max(hookyard_oldest_blocked_delivery_seconds) > 3600
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A delivery has waited behind an earlier event for over an hour

      - alert: HookyardInternalErrors
        expr: sum(increase(hookyard_errors_total{kind="internal"}[10m])) > 0
        labels:
          severity: warning
        annotations:
          summary: A server logged an internal error

      - alert: HookyardOutboundNetworkFailing
        expr: >
          sum(rate(hookyard_attempts_total{outcome=~"dns|connection|timeout"}[5m]))
          / sum(rate(hookyard_attempts_total[5m])) > 0.5
          and on () max(hookyard_endpoints_failing) >= 5
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: Most attempts get no response, at several endpoints

      - alert: HookyardPublishesRejected
        expr: sum by (error) (rate(hookyard_publishes_refused_total[5m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Publishes are rejected with {{ $labels.error }}"
