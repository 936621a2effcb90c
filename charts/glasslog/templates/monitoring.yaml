{{- $self := list . "metrics" }}
apiVersion: v1
kind: Service
metadata: {{- include "glasslog.metadata" $self | nindent 2 }}
spec:
  clusterIP: None
  # A pod that is not ready has the most to tell.
  publishNotReadyAddresses: true
  selector:
    {{- include "glasslog.selector" (list . "") | nindent 4 }}
    glasslog/metrics: "true"
  ports:
    - {name: metrics, port: 9090, targetPort: metrics}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "glasslog.metadata" $self | nindent 2 }}
  {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- include "glasslog.selector" $self | nindent 6 }}
  podTargetLabels: [app.kubernetes.io/component]
  endpoints:
    - port: metrics
{{- end }}
{{- if .Values.monitoring.alerts }}
{{- $selector := printf "namespace=%q,job=%q" .Release.Namespace (include "glasslog.name" $self) }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "glasslog.metadata" $self | nindent 2 }}
  {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  groups:
    - name: glasslog
      rules: {{- .Files.Get "files/alerts.yaml" | replace "SELECTOR" $selector | nindent 8 }}
{{- end }}
