# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: the whole fleet goes away
    interval: 1m
    input_series:
      - { series: turnout_fleet_processes, values: 7x5 stale }
    alert_rule_test:
      - { eval_time: 7m, alertname: TurnoutDown }
      - eval_time: 8m
        alertname: TurnoutDown
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: Prometheus reaches no Turnout process. }

  - name: checks fail, and a process that drains is no fault
    interval: 1m
    input_series:
      - { series: 'turnout_check_ok{check="redis",instance="a"}', values: 1 0x10 }
      - { series: 'turnout_check_ok{check="redis",instance="b"}', values: 1 0 1x9 }
      - { series: 'turnout_check_ok{check="configuration folder",instance="b"}', values: 0x10 }
      - { series: 'turnout_check_ok{check="shutdown",instance="c"}', values: 0x10 }
    alert_rule_test:
      - eval_time: 2m
        alertname: TurnoutRedisUnreachable
        exp_alerts:
          - exp_labels: { severity: critical, check: redis, instance: a }
            exp_annotations: { summary: "a cannot reach Redis, so it makes no paid call." }
      - eval_time: 8m
        alertname: TurnoutCheckFailing
        exp_alerts:
          - exp_labels: { severity: warning, check: configuration folder, instance: b }
            exp_annotations: { summary: b has a fault in its configuration folder. Its /ready names the cause. }

  - name: one role is lost, and another was never there
    interval: 1m
    input_series:
      - { series: 'turnout_fleet_role_up{role="batcher"}', values: 1x3 0x10 }
      - { series: 'turnout_fleet_role_up{role="calibration"}', values: 0x14 }
    alert_rule_test:
      - eval_time: 10m
        alertname: TurnoutRoleMissing
        exp_alerts:
          - exp_labels: { severity: critical, role: batcher }
            exp_annotations: { summary: No process has the role batcher any more. }

  - name: one node leaves, one loses its server, one restarts, and a pod is scaled away
    interval: 1m
    input_series:
      - { series: 'turnout_node_up{node="gone"}', values: 1x2 stale }
      - { series: 'turnout_node_up{node="gpu-node-5d7f"}', values: 1x2 stale }
      - { series: 'turnout_node_up{node="down"}', values: 1x2 0x10 }
      - { series: 'turnout_node_up{node="back"}', values: 1x2 stale 0 1x10 }
    alert_rule_test:
      - eval_time: 10m
        alertname: TurnoutNodeDown
        exp_alerts:
          - exp_labels: { severity: warning, node: down }
            exp_annotations: { summary: "The node down has left, or its server does not answer." }
          - exp_labels: { severity: warning, node: gone }
            exp_annotations: { summary: "The node gone has left, or its server does not answer." }

  - name: only the server errors of live requests count
    interval: 1m
    input_series:
      - { series: 'turnout_requests_total{class="live",status="200"}', values: 0+60x40 }
      - { series: 'turnout_requests_total{class="live",status="400"}', values: 0+30x40 }
      - { series: 'turnout_requests_total{class="batch",status="502"}', values: 0+500x40 }
      - { series: 'turnout_requests_total{class="live",status="502"}', values: 0x20 10+10x20 }
    alert_rule_test:
      - { eval_time: 20m, alertname: TurnoutServerErrors }
      - eval_time: 40m
        alertname: TurnoutServerErrors
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: 10% of live requests fail after every fallback. }

  - name: one lane fails, one is stuck, and one is merely busy
    interval: 1m
    input_series:
      - { series: 'turnout_attempts_total{lane="openai",result="denied"}', values: 0+5x30 }
      - { series: 'turnout_attempts_total{lane="local/busy",result="answered"}', values: 0+5x30 }
      - { series: 'turnout_attempts_total{lane="local/busy",result="busy"}', values: 0+50x30 }
      - { series: 'turnout_attempts_total{lane="local/stuck",result="answered"}', values: 0+5x5 25x25 }
      - { series: 'turnout_lane_waiting_requests{lane="local/busy"}', values: 90x30 }
      - { series: 'turnout_lane_waiting_requests{lane="local/stuck"}', values: 12x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: TurnoutLaneFailing
        exp_alerts:
          - exp_labels: { severity: warning, lane: openai }
            exp_annotations: { summary: "Most attempts on openai fail. Fallbacks may hide that, and cost more." }
      - eval_time: 25m
        alertname: TurnoutLaneStuck
        exp_alerts:
          - exp_labels: { severity: warning, lane: local/stuck }
            exp_annotations: { summary: "12 requests wait for local/stuck, and it answers none." }

  - name: one node keeps swapping
    interval: 1m
    input_series:
      - { series: 'turnout_node_swaps_total{node="a",model="x"}', values: 0+2x40 }
      - { series: 'turnout_node_swaps_total{node="a",model="y"}', values: 0+2x40 }
      - { series: 'turnout_node_swaps_total{node="b",model="x"}', values: 0+1x40 }
    alert_rule_test:
      - eval_time: 30m
        alertname: TurnoutNodeSwapping
        exp_alerts:
          - exp_labels: { severity: warning, node: a }
            exp_annotations:
              { summary: "The node a loads over two models a minute. Add a node, or route to fewer models." }

  - name: a batch stalls
    interval: 1m
    input_series:
      - { series: 'turnout_batches{state="stalled"}', values: 0 1x20 }
    alert_rule_test:
      - { eval_time: 10m, alertname: TurnoutBatchStalled }
      - eval_time: 20m
        alertname: TurnoutBatchStalled
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: A batch cannot go on. The console says what it waits for. }

  - name: budgets run low, but not one of $0 or one that is not set
    interval: 1m
    input_series:
      - { series: 'turnout_client_spent_usd{client="evals",period="day"}', values: 1 4.5 }
      - { series: 'turnout_client_budget_usd{client="evals",period="day"}', values: 5 5 }
      - { series: 'turnout_client_spent_usd{client="barred",period="day"}', values: 1 1 }
      - { series: 'turnout_client_budget_usd{client="barred",period="day"}', values: 0 0 }
      - { series: 'turnout_client_spent_usd{client="unlimited",period="day"}', values: 50 50 }
      - { series: 'turnout_total_spent_usd{period="month"}', values: 60 85 }
      - { series: 'turnout_total_budget_usd{period="month"}', values: 100 100 }
    alert_rule_test:
      - { eval_time: 0m, alertname: TurnoutBudgetLow }
      - eval_time: 1m
        alertname: TurnoutBudgetLow
        exp_alerts:
          - exp_labels: { severity: warning, client: evals, period: day }
            exp_annotations: { summary: evals has spent 90% of its budget for the day. }
          - exp_labels: { severity: warning, period: month }
            exp_annotations: { summary: The fleet has spent 85% of its budget for the month. }

  - name: the very first refusal for a budget is noticed, and later forgotten
    interval: 1m
    input_series:
      - { series: 'turnout_attempts_total{lane="openai",result="spent"}', values: _x15 1x20 }
    alert_rule_test:
      - eval_time: 16m
        alertname: TurnoutBudgetSpent
        exp_alerts:
          - exp_labels: { severity: warning, lane: openai }
            exp_annotations: { summary: A spent budget keeps requests from openai. }
      - { eval_time: 30m, alertname: TurnoutBudgetSpent }
