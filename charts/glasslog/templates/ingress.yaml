{{- with .Values.ingress }}
{{- if .enabled }}
{{- $routes := include "glasslog.routes" $ | fromJson }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "glasslog.metadata" (list $ "ingress") | nindent 2 }}
  annotations: {{- toYaml .annotations | nindent 4 }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tls }}
  tls:
    - secretName: {{ .tlsSecret | default (include "glasslog.name" (list $ "tls")) | quote }}
      hosts: {{ keys $routes | sortAlpha | toJson }}
  {{- end }}
  rules:
    {{- range $host, $paths := $routes }}
    - host: {{ quote $host }}
      http:
        paths:
          {{- range $paths }}
          - path: {{ index . 0 }}
            pathType: {{ index . 1 }}
            backend:
              service: {name: {{ include "glasslog.name" (list $ (last .)) }}, port: {name: http}}
          {{- end }}
    {{- end }}
{{- end }}
{{- end }}
