apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: gpu-node
spec:
  scaleTargetRef: { name: gpu-node }
  # With no node, the fleet knows no local model, so nothing would wait for one.
  minReplicaCount: 1
  maxReplicaCount: 4
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # A pod that goes takes its loaded model and its prompt cache with it.
        scaleDown: { stabilizationWindowSeconds: 900 }
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring.svc:9090
        # Running calls count too, or a fleet that just keeps up would shrink.
        query: >-
          sum(avg_over_time(turnout_lane_waiting_requests{namespace="turnout",lane=~"local/.*"}[2m])
          or avg_over_time(turnout_node_slots_busy{namespace="turnout"}[2m]))
        # Calls for each pod: twice a node's four slots.
        threshold: "8"
