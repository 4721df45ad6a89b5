# docs/metrics.md says what to do about each.
groups:
  - name: tocsin-processes
    rules:
      - alert: TocsinNoWorker
        expr: absent(tocsin_records_in_total)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: No worker is running.}
      - alert: TocsinDown
        expr: up{job=~"tocsin.*"} == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} does not answer."}
      - alert: TocsinNotReady
        expr: tocsin_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} cannot do its job. Its /readyz says why."}
      - alert: TocsinStalled
        expr: |
          tocsin_loop_idle_seconds > 60
          or (
            rate(tocsin_records_in_total[2m]) == 0
            and sum without (topic, partition) (tocsin_consumer_lag) > 0
          )
          or (
            sum without (outcome) (rate(tocsin_board_records_total[2m])) == 0
            and ignoring (feed) tocsin_board_lag{feed="aid"} > 0
          )
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} is running and gets nothing done."}

  - name: tocsin-posts
    rules:
      - alert: TocsinLagHigh
        expr: sum by (topic) (tocsin_consumer_lag) > 10000
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} records wait in {{ $labels.topic }}."}
      - alert: TocsinDeadLetterFlood
        expr: |
          sum(increase(tocsin_dead_letters_total[5m])) > 1000
          or (
            sum(increase(tocsin_dead_letters_total[5m])) > 20
            > 0.05 * sum(increase(tocsin_records_in_total[5m]))
          )
          or (
            sum(increase(tocsin_dead_letters_total[5m]))
            > sum(increase(tocsin_records_total{outcome="labelled"}[5m]))
          )
        for: 1m
        labels: {severity: critical}
        annotations: {summary: Many records cannot be read.}
      - alert: TocsinRecordsExpired
        # Not increase(): a process finds the gap as it starts, before its first scrape.
        expr: |
          tocsin_expired_records_total > 0
          unless tocsin_expired_records_total == tocsin_expired_records_total offset 1h
        labels: {severity: critical}
        annotations: {summary: Kafka deleted records before they were read.}

  - name: tocsin-model
    rules:
      - alert: TocsinDrift
        expr: tocsin_drift == 1
        labels: {severity: warning}
        annotations: {summary: "Drift in {{ $labels.signal }}."}
      - alert: TocsinModelStale
        expr: |
          time() - max(tocsin_deployed_model_created_timestamp_seconds) > 86400
          and sum(increase(tocsin_feedback_total{outcome="accepted"}[1d])) >= 50
        for: 15m
        labels: {severity: warning}
        annotations: {summary: A day of corrections has not changed the model.}
      - alert: TocsinWorkerModelBehind
        expr: |
          (tocsin_model_info unless on (version) tocsin_deployed_model_info)
          and on () tocsin_deployed_model_info
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} does not serve the deployed model."}
      - alert: TocsinRefreshFailed
        expr: increase(tocsin_refreshes_total{outcome="failed"}[2h]) > 0
        labels: {severity: warning}
        annotations: {summary: A refresh of the model failed.}
      - alert: TocsinStoreDown
        expr: tocsin_store_up == 0 or increase(tocsin_store_errors_total[2m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} cannot use the model store."}

  - name: tocsin-board
    rules:
      - alert: TocsinBoardBehind
        expr: tocsin_board_lag > 2000
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The board is behind on its {{ $labels.feed }} feed."}
      - alert: TocsinBoardUnreadable
        # Not increase(): a board reads its backlog before its first scrape.
        expr: |
          tocsin_board_records_total{outcome="unreadable"} > 0
          unless tocsin_board_records_total == tocsin_board_records_total offset 1h
        labels: {severity: critical}
        annotations: {summary: The board skipped records that may be pleas.}
      - alert: TocsinUrgentNeedWaiting
        expr: tocsin_board_oldest_urgent_seconds > 900
        labels: {severity: warning}
        annotations: {summary: An urgent need has been unclaimed for 15 minutes.}
