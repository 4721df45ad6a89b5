# For `promtool test rules`. Each case has a series that must fire and a near miss that must not.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - name: the last worker goes
    interval: 1m
    input_series:
      - {series: tocsin_records_in_total, values: 0+10x5 stale}
      - {series: 'up{job="tocsin-board", instance="b"}', values: 0x10}
      - {series: 'up{job="other", instance="o"}', values: 0x10}
    alert_rule_test:
      - {alertname: TocsinNoWorker, eval_time: 7m}
      - alertname: TocsinNoWorker
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No worker is running.}
      - alertname: TocsinDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: tocsin-board, instance: b}
            exp_annotations: {summary: b does not answer.}

  - name: stalled workers, beside an idle one and a busy one
    interval: 1m
    input_series:
      - {series: 'tocsin_loop_idle_seconds{instance="hung"}', values: 0+60x10}
      - {series: 'tocsin_ready{instance="hung"}', values: 1 1 0x8}
      - {series: 'tocsin_ready{instance="busy"}', values: 1 1 1 1 1 1 1 0 1 1}
      - {series: 'tocsin_records_in_total{instance="stuck"}', values: 5x10}
      - {series: 'tocsin_consumer_lag{instance="stuck", topic="posts", partition="0"}', values: 3x10}
      - {series: 'tocsin_records_in_total{instance="idle"}', values: 5x10}
      - {series: 'tocsin_consumer_lag{instance="idle", topic="posts", partition="1"}', values: 0x10}
      - {series: 'tocsin_records_in_total{instance="busy"}', values: 0+900x10}
      - {series: 'tocsin_consumer_lag{instance="busy", topic="posts", partition="2"}', values: 20000x10}
    alert_rule_test:
      - alertname: TocsinStalled
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: hung}
            exp_annotations: {summary: hung is running and gets nothing done.}
          - exp_labels: {severity: critical, instance: stuck}
            exp_annotations: {summary: stuck is running and gets nothing done.}
      - alertname: TocsinNotReady
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, instance: hung}
            exp_annotations: {summary: hung cannot do its job. Its /readyz says why.}
      - {alertname: TocsinLagHigh, eval_time: 4m}
      - alertname: TocsinLagHigh
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, topic: posts}
            exp_annotations: {summary: 20003 records wait in posts.}

  - name: a trickle of dead letters, then a flood, then calm
    interval: 1m
    input_series:
      - {series: tocsin_records_in_total, values: 0+1000x30}
      - {series: 'tocsin_dead_letters_total{reason="malformed"}', values: 0+10x10 300+150x9 1650x10}
    alert_rule_test:
      - {alertname: TocsinDeadLetterFlood, eval_time: 10m}
      - alertname: TocsinDeadLetterFlood
        eval_time: 14m
        exp_alerts: &flood
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Many records cannot be read.}
      - {alertname: TocsinDeadLetterFlood, eval_time: 28m}

  - name: a flood that is a small share of a large stream
    interval: 1m
    input_series:
      - {series: tocsin_records_in_total, values: 0+1000000x10}
      - {series: 'tocsin_dead_letters_total{reason="encoding"}', values: 0+500x10}
    alert_rule_test:
      - {alertname: TocsinDeadLetterFlood, eval_time: 8m, exp_alerts: *flood}

  - name: a quiet feed has one dead letter, then nothing else
    interval: 1m
    input_series:
      - {series: tocsin_records_in_total, values: 0+3x20}
      - {series: 'tocsin_records_total{outcome="labelled"}', values: 0+3x4 14+3x5 29x9}
      - {series: 'tocsin_dead_letters_total{reason="no_text"}', values: 0x4 1x5 4+3x9}
    alert_rule_test:
      - {alertname: TocsinDeadLetterFlood, eval_time: 8m}
      - {alertname: TocsinDeadLetterFlood, eval_time: 16m, exp_alerts: *flood}

  - name: records expire before a worker's first scrape
    interval: 1m
    input_series:
      - {series: 'tocsin_expired_records_total{instance="late"}', values: 7x90}
      - {series: 'tocsin_expired_records_total{instance="fine"}', values: 0x90}
    alert_rule_test:
      - alertname: TocsinRecordsExpired
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, instance: late}
            exp_annotations: {summary: Kafka deleted records before they were read.}
      - {alertname: TocsinRecordsExpired, eval_time: 70m}

  - name: learning goes wrong
    interval: 1m
    input_series:
      - {series: 'tocsin_drift{signal="scores"}', values: 1x10}
      - {series: 'tocsin_drift{signal="errors"}', values: 0x10}
      - {series: 'tocsin_refreshes_total{outcome="failed"}', values: 0 0 1x8}
      - {series: 'tocsin_refreshes_total{outcome="rejected"}', values: 0+1x10}
      - {series: 'tocsin_deployed_model_info{version="new"}', values: 1x10}
      - {series: 'tocsin_model_info{instance="a", version="new"}', values: 1x10}
      - {series: 'tocsin_model_info{instance="b", version="old"}', values: 1x10}
      - {series: 'tocsin_store_up{instance="a"}', values: 1x10}
      - {series: 'tocsin_store_up{instance="b"}', values: 0x10}
    alert_rule_test:
      - alertname: TocsinDrift
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, signal: scores}
            exp_annotations: {summary: Drift in scores.}
      - alertname: TocsinRefreshFailed
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, outcome: failed}
            exp_annotations: {summary: A refresh of the model failed.}
      - alertname: TocsinWorkerModelBehind
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: b, version: old}
            exp_annotations: {summary: b does not serve the deployed model.}
      - alertname: TocsinStoreDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: b}
            exp_annotations: {summary: b cannot use the model store.}

  - name: with no learner, no worker is behind
    interval: 1m
    input_series:
      - {series: 'tocsin_model_info{version="bundled"}', values: 1x10}
    alert_rule_test:
      - {alertname: TocsinWorkerModelBehind, eval_time: 9m}

  - name: an old model is stale only once corrections have come
    interval: 5m
    input_series:
      - {series: tocsin_deployed_model_created_timestamp_seconds, values: 0x330}
      - {series: 'tocsin_feedback_total{outcome="accepted"}', values: 0x310 10+10x19}
    alert_rule_test:
      - {alertname: TocsinModelStale, eval_time: 25h}
      - alertname: TocsinModelStale
        eval_time: 27h
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: A day of corrections has not changed the model.}

  - name: the board and its responders fall behind
    interval: 1m
    input_series:
      - {series: 'tocsin_board_lag{feed="aid"}', values: 5000x20}
      - {series: 'tocsin_board_lag{feed="mentions"}', values: 10x20}
      - {series: tocsin_board_oldest_urgent_seconds, values: 0+60x20}
    alert_rule_test:
      - alertname: TocsinBoardBehind
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, feed: aid}
            exp_annotations: {summary: The board is behind on its aid feed.}
      - {alertname: TocsinUrgentNeedWaiting, eval_time: 14m}
      - alertname: TocsinUrgentNeedWaiting
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: An urgent need has been unclaimed for 15 minutes.}

  - name: a board is stuck on a few pleas, beside an idle one and a busy one
    interval: 1m
    input_series:
      - {series: 'tocsin_board_records_total{instance="stuck", outcome="new"}', values: 5x10}
      - {series: 'tocsin_board_lag{instance="stuck", feed="aid"}', values: 3x10}
      - {series: 'tocsin_board_records_total{instance="idle", outcome="new"}', values: 5x10}
      - {series: 'tocsin_board_lag{instance="idle", feed="aid"}', values: 0x10}
      - {series: 'tocsin_board_lag{instance="idle", feed="mentions"}', values: 9x10}
      - {series: 'tocsin_board_records_total{instance="busy", outcome="new"}', values: 5x10}
      - {series: 'tocsin_board_records_total{instance="busy", outcome="folded"}', values: 0+9x10}
      - {series: 'tocsin_board_lag{instance="busy", feed="aid"}', values: 3x10}
    alert_rule_test:
      - alertname: TocsinStalled
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, instance: stuck}
            exp_annotations: {summary: stuck is running and gets nothing done.}

  - name: a board cannot read one record
    interval: 1m
    input_series:
      - {series: 'tocsin_board_records_total{outcome="unreadable"}', values: 0 0 1x90}
      - {series: 'tocsin_board_records_total{outcome="new"}', values: 1+1x90}
    alert_rule_test:
      - {alertname: TocsinBoardUnreadable, eval_time: 1m}
      - alertname: TocsinBoardUnreadable
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, outcome: unreadable}
            exp_annotations: {summary: The board skipped records that may be pleas.}
      - {alertname: TocsinBoardUnreadable, eval_time: 70m}
