apiVersion: 1
providers:
  - name: tocsin
    type: file
    options:
      path: /etc/grafana/dashboards
