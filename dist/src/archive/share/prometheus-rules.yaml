# Alert rules for Prometheus. They expect the scrape job to be named millrace.
groups:
  - name: millrace
    rules:
      - alert: MillraceDown
        expr: up{job="millrace"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"
          description: "Devices cannot publish. See the service's log."
      - alert: MillraceLogFailed
        expr: millrace_log_failed == 1
        labels: {severity: critical}
        annotations:
          summary: "A sync failed on {{ $labels.instance }}"
          description: "Nothing is acknowledged. Check the disk, then restart."
      - alert: MillraceRefusingMessages
        expr: millrace_log_full == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses messages"
          description: "The disk or the log is full. Free space, or mend the integration that holds the log."
      - alert: MillraceLogFilling
        expr: millrace_log_size_bytes / millrace_log_max_size_bytes > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Unread records are filling the log on {{ $labels.instance }}"
          description: "At 7/8 of log.max_size, log.when_full applies. Find the integration that lags."
      - alert: MillraceDiskLow
        expr: millrace_disk_free_bytes < 2 * 1024 ^ 3
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanize1024 }}B of disk left"
          description: "Free space, or lower history.keep or log.max_size."
      - alert: MillraceDiskFilling
        expr: millrace_disk_days_left < 14
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: "The database will fill the disk of {{ $labels.instance }} in {{ $value | humanize }} days"
          description: "Set history.keep, or exclude the topics that millrace_history_topic_bytes names."
      - alert: MillraceRecordsDropped
        expr: increase(millrace_log_dropped_bytes_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} deleted records before an integration read them"
          description: "The integration's events give the gap."
      - alert: MillraceDamage
        expr: millrace_log_damaged_bytes_total > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} found damage in its log"
          description: "Its log says what was affected. Check the disk."
      - alert: MillraceIntegrationStalled
        expr: millrace_integration_state{state=~"waiting|paused"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.integration }} on {{ $labels.instance }} is {{ $labels.state }}"
          description: "The integration's status gives the reason."
      - alert: MillraceIntegrationFallingBehind
        expr: millrace_integration_lag > 100000 and deriv(millrace_integration_lag[15m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.integration }} on {{ $labels.instance }} is {{ $value | humanize }} entries behind"
          description: "Its destination takes rows more slowly than they arrive."
      - alert: MillraceDeadLetters
        expr: millrace_integration_dead_letters > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.integration }} on {{ $labels.instance }} has {{ $value }} dead letters"
          description: "Mend the cause, then retry or delete them."
      - alert: MillraceMessagesDropped
        expr: increase(millrace_broker_messages_dropped_total{reason=~"queue_full|retained_full"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} drops messages: {{ $labels.reason }}"
          description: "A subscriber is too far behind, or retained messages have reached their limit."
      - alert: MillraceDescriptorsLow
        expr: process_files_open_files{job="millrace"} / process_files_max_files{job="millrace"} > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is running out of file descriptors"
          description: "Raise LimitNOFILE, or ulimit -n."
