apiVersion: 1
providers:
  - name: Turnout
    folder: Turnout
    type: file
    options:
      path: /etc/grafana/dashboards
