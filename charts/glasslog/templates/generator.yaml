{{- $wanted := list }}
{{- range $role := splitList " " (include "glasslog.roles" .) }}
{{- range (include "glasslog.settings" (list $ $role) | fromJson).sources }}
{{- if .made }}{{ $wanted = append $wanted (print .secret "/" .key) | uniq }}{{ end }}
{{- end }}
{{- end }}

{{- define "glasslog.generatorPod" -}}
{{- $ := first . -}}
metadata:
  labels: {{- include "glasslog.selector" (list $ "generator") | nindent 4 }}
  annotations: {{- toYaml $.Values.podAnnotations | nindent 4 }}
spec:
  {{- include "glasslog.pod" $ | nindent 2 }}
  serviceAccountName: {{ include "glasslog.name" (list $ "generator") }}
  restartPolicy: OnFailure
  containers:
    - name: generator
      {{- $resources := dict "requests" (dict "cpu" "20m" "memory" "96Mi") "limits" (dict "memory" "256Mi") }}
      {{- include "glasslog.container" (list $ $resources) | nindent 6 }}
      args: {{- concat (list "create-secrets" "--account=/run/glasslog") (last .) | toYaml | nindent 8 }}
      volumeMounts:
        - {name: account, mountPath: /run/glasslog, readOnly: true}
  volumes:
    - name: account
      projected:
        sources:
          - serviceAccountToken: {path: token, expirationSeconds: 600}
          - configMap: {name: kube-root-ca.crt}
          - downwardAPI:
              items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]
{{- end }}

{{- if $wanted }}
{{- $self := list . "generator" }}
{{- $pod := include "glasslog.generatorPod" (list . $wanted) }}
apiVersion: batch/v1
kind: Job
# A Job cannot be changed, so other values give it another name, and run it again. It is no hook: the
# pods simply wait for their Secrets, under Helm, Argo CD and kubectl alike.
metadata: {{- include "glasslog.metadata" (append $self (print "generator-" (print $pod (toJson .Values) | sha256sum | trunc 8))) | nindent 2 }}
spec:
  template: {{- $pod | nindent 4 }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "glasslog.metadata" $self | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "glasslog.metadata" $self | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "glasslog.metadata" $self | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "glasslog.name" $self }} }
subjects:
  - {kind: ServiceAccount, name: {{ include "glasslog.name" $self }}, namespace: {{ quote .Release.Namespace }} }
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "glasslog.metadata" $self | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "glasslog.selector" $self | nindent 6 }}
  policyTypes: [Ingress, Egress]
  # The API server's address differs from cluster to cluster.
  egress: [{}]
{{- end }}
{{- end }}
