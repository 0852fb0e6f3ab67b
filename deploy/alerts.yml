# Prometheus alert rules, for a scrape job named edge-diag.
groups:
  - name: edge-diag
    rules:
      - alert: BearingWarning
        expr: edge_diag_alarm_severity == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.point }} has a bearing fault. Plan an inspection."
      - alert: BearingDanger
        expr: edge_diag_alarm_severity == 2
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.point }} has a severe bearing fault."
      - alert: MachineChanged
        expr: edge_diag_state{state="changed"} == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.point }} is unlike its baseline. Inspect it, then run edge-diag accept."
      - alert: VibrationInZoneD
        expr: edge_diag_velocity_zone == 4
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.point }} vibrates enough to cause damage."
      - alert: VerdictStale
        # A machine that is seen to stand still needs no verdict.
        expr: >
          edge_diag_verdict_age_seconds > 600 + edge_diag_rest_seconds
          unless ignoring (state)
          (edge_diag_state{state="stopped"} == 1 and ignoring (state)
            edge_diag_window_age_seconds < 300 + edge_diag_rest_seconds)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.point }} has had no verdict for over 10 minutes. Check its sensor."
      - alert: StateNotSaved
        expr: edge_diag_storage_failing == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.point }} cannot save its state. Is the disk full?"
      - alert: MonitorDown
        expr: up{job="edge-diag"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer, so its machines are not watched."
