{{- range $role := splitList " " (include "glasslog.roles" .) }}
{{- $settings := include "glasslog.settings" (list $ $role) | fromJson }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "glasslog.metadata" (list $ $role) | nindent 2 }}
data:
  glasslog.toml: | {{- toToml $settings.config | nindent 4 }}
  {{- if eq $role "feed" }}
  nginx.conf: | {{- $.Files.Get "files/nginx.conf" | nindent 4 }}
  {{- end }}
{{- with $settings.inline }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "glasslog.metadata" (list $ $role) | nindent 2 }}
data:
  {{- range $file, $value := . }}
  {{ $file }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}
{{- end }}
