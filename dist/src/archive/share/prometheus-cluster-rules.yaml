# Alert rules for a cluster, beside those in prometheus-rules.yaml. Scrape every member.
groups:
  - name: millrace-cluster
    rules:
      - alert: MillraceMemberNotServing
        expr: millrace_cluster_serving == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} reaches no leader"
          description: "It refuses devices. A majority of the members must run and reach each other."
      - alert: MillraceMemberMissing
        expr: min by (job, member) (millrace_cluster_member_up) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.member }} has no part in its cluster"
          description: "One more loss may stop the cluster. Start the member, or replace it."
      - alert: MillraceMemberBehind
        expr: max by (job, member) (millrace_cluster_member_lag_bytes) > 64 * 1024 ^ 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.member }} is {{ $value | humanize1024 }}B behind"
          description: "Its disk or its network is slower than the messages."
      - alert: MillraceMemberDatabaseBehind
        expr: max by (job, member) (millrace_cluster_member_database_lag) > 1000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The embedded database of {{ $labels.member }} is {{ $value | humanize }} transactions behind"
          description: "Queries there miss recent rows."
      - alert: MillraceMemberProblem
        expr: max by (job, member) (millrace_cluster_member_problems) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.member }} has a problem, such as a full disk or settings that differ"
          description: "millrace cluster status names it."
      - alert: MillraceLeaderUnsteady
        expr: sum by (job) (changes(millrace_cluster_leading[15m])) > 8
        labels: {severity: warning}
        annotations:
          summary: "The leader keeps changing"
          description: "Each change disconnects every device. Look for a member that stalls, or a network that drops packets."
