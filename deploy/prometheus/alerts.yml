groups:
  - name: turnout-fleet
    rules:
      - alert: TurnoutDown
        expr: absent(turnout_fleet_processes)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Prometheus reaches no Turnout process.

      - alert: TurnoutRedisUnreachable
        expr: turnout_check_ok{check="redis"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach Redis, so it makes no paid call."

      - alert: TurnoutRoleMissing
        # A role that this fleet does without is not missing.
        expr: max by (role) (turnout_fleet_role_up) == 0 and max by (role) (max_over_time(turnout_fleet_role_up[1d])) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No process has the role {{ $labels.role }} any more.

      - alert: TurnoutCheckFailing
        expr: turnout_check_ok{check!~"redis|local server|shutdown"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has a fault in its {{ $labels.check }}. Its /ready names the cause."

      - alert: TurnoutNodeDown
        # A node that has left the fleet has no series. Kubernetes' gpu-node pods are meant to come and go.
        expr: |
          max by (node) (turnout_node_up or max_over_time(turnout_node_up{node!~"gpu-node-.*"}[1h]))
            unless max by (node) (turnout_node_up) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The node {{ $labels.node }} has left, or its server does not answer.

  - name: turnout-work
    rules:
      - alert: TurnoutServerErrors
        expr: |
          sum(rate(turnout_requests_total{class="live",status=~"5.."}[5m]))
            / sum(rate(turnout_requests_total{class="live"}[5m])) > 0.05
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of live requests fail after every fallback."

      - alert: TurnoutLaneFailing
        expr: |
          sum by (lane) (rate(turnout_attempts_total{result=~"unavailable|denied|lost|absent"}[5m]))
            / sum by (lane) (rate(turnout_attempts_total{result!="unsent"}[5m])) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Most attempts on {{ $labels.lane }} fail. Fallbacks may hide that, and cost more.

      - alert: TurnoutLaneStuck
        expr: |
          sum by (lane) (turnout_lane_waiting_requests) > 0
            unless sum by (lane) (rate(turnout_attempts_total{result="answered"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} requests wait for {{ $labels.lane }}, and it answers none."

      - alert: TurnoutNodeSwapping
        expr: 60 * sum by (node) (rate(turnout_node_swaps_total[10m])) > 2
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The node {{ $labels.node }} loads over two models a minute. Add a node, or route to fewer models.

      - alert: TurnoutBatchStalled
        expr: sum(turnout_batches{state="stalled"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: A batch cannot go on. The console says what it waits for.

  - name: turnout-money
    rules:
      - alert: TurnoutBudgetLow
        expr: |
          max by (client, period) (turnout_client_spent_usd / (turnout_client_budget_usd > 0)) > 0.8
            or max by (period) (turnout_total_spent_usd / (turnout_total_budget_usd > 0)) > 0.8
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ or $labels.client "The fleet" }} has spent {{ $value | humanizePercentage }} of its budget for the
            {{ $labels.period }}.

      - alert: TurnoutBudgetSpent
        # A counter's first step is no increase to Prometheus, so a series that is new counts too.
        expr: |
          sum by (lane) (
            increase(turnout_attempts_total{result="spent"}[10m]) > 0
              or (turnout_attempts_total{result="spent"} unless turnout_attempts_total{result="spent"} offset 10m)
          )
        labels: { severity: warning }
        annotations:
          summary: A spent budget keeps requests from {{ $labels.lane }}.
