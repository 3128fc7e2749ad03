# For docker-compose.yml. Docker's DNS gives the address of every copy of a service.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: turnout
    dns_sd_configs:
      - names: [ingress, classifier, router, executor, batcher, calibration, control]
        type: A
        port: 8080
        refresh_interval: 15s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service
