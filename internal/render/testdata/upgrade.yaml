# Updates, creates and a replacement, with every kind of note.
formatVersion: 1
objects:
- apiVersion: apps/v1
  kind: Deployment
  namespace: shop
  name: web
  source: {file: web.yaml, line: 1}
  action: update
  checkedBy: cluster
  restartsPods: true
  changes:
  - {path: 'metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]', op: remove, before: '{"kind":"Deployment"}', cause: repair}
  - {path: metadata.annotations.stamp, op: change, before: "17", after: "18", cause: server, knownAfterApply: true}
  - {path: metadata.labels.injected, op: add, after: "yes", cause: server}
  - &version {path: 'metadata.labels["app.kubernetes.io/version"]', op: change, before: "1.9", after: "1.10", cause: manifest}
  - {path: spec.replicas, op: change, before: 5, after: 0, cause: manifest, owner: kubectl-scale}
  - {path: spec.strategy.rollingUpdate, op: remove, before: {maxSurge: 25%, maxUnavailable: 25%}, cause: repair}
  - {path: spec.strategy.type, op: change, before: RollingUpdate, after: Recreate, cause: manifest}
  - {path: 'spec.template.spec.containers[name=app].env[name=FOO]', op: add, after: {name: FOO, value: bar}, cause: manifest}
  - {path: 'spec.template.spec.containers[name=app].image', op: change, before: "app:1", after: "app:2", cause: manifest}
  - {path: 'spec.template.spec.containers[name=jobs].image', op: change, before: "app:1", after: "app:2", cause: manifest}
  - {path: 'spec.template.spec.containers[name=logs].image', op: change, before: "app:1", after: "app:2", cause: manifest}
  - {path: spec.template.spec.initContainers, op: reorder, before: [name=a, name=b], after: [name=b, name=a], cause: manifest}
  problems: [&old {severity: warning, code: server, message: The tier label is deprecated.}]
  before: {kind: Deployment, spec: {replicas: 5, strategy: {type: RollingUpdate}}}
  after: {kind: Deployment, spec: {replicas: 0, strategy: {type: Recreate}}}
- {apiVersion: v1, kind: Service, namespace: shop, name: web, action: update, checkedBy: cluster, changes: [*version], problems: [*old]}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: "shop:web", action: update, checkedBy: cluster, changes: [*version], problems: [*old]}
- apiVersion: v1
  kind: ConfigMap
  namespace: shop
  name: proxy-8f2k
  predecessor: proxy-41bc
  source: {file: proxy.yaml, line: 3}
  action: create
  checkedBy: cluster
  problems: []
  changes:
  - path: data["proxy.conf"]
    op: change
    cause: manifest
    before: "workers 2\nlog info\nserver one\n  timeout 5\n  retry 1\nserver two\nport 80\nzone a\nserver one\n  timeout 5\n  retry 1\n"
    after: "workers 2\nlog info\nserver one\n  timeout 9\n  retry 1\nserver two\nport 80\nzone a\nserver one\n  timeout 9\n  retry 1\n"
  - path: data.hosts
    op: change
    cause: manifest
    before: alpha.example.com,bravo.example.com,charlie.example.com,delta.example.com,echo.example.com,foxtrot.example.com,golf.example.com,hotel.example.com,india.example.com
    after: alpha.example.com,bravo.example.com,charlie.example.com,delta.example.com,echo.example.org,foxtrot.example.com,golf.example.com,hotel.example.com,india.example.com
  - {path: data.motto, op: change, before: hello, after: "hello\n", cause: manifest}
  before: {kind: ConfigMap, metadata: {name: proxy-41bc}}
  after: {kind: ConfigMap, metadata: {name: proxy-8f2k}}
- apiVersion: example.com/v1
  kind: Widget
  namespace: shop
  name: one
  action: create
  checkedBy: schema
  problems: []
  changes:
  - {path: metadata.labels, op: add, after: {team: a}, cause: manifest}
  - {path: spec, op: add, after: {mode: calm, serial: 9007199254740993, text: "The first line of a long text,\nand its second.\n"}, cause: manifest}
  after: {kind: Widget, spec: {mode: calm, serial: 9007199254740993}}
- apiVersion: apps/v1
  kind: Deployment
  namespace: shop
  name: cache
  action: create
  checkedBy: sandbox
  problems: []
  changes:
  - {path: spec, op: add, after: {replicas: 2, template: {spec: {containers: [{name: cache, image: "registry.example.com/platform/storage/approved/cache:7"}]}}}, cause: manifest}
  - {path: spec.progressDeadlineSeconds, op: add, after: 600, cause: server}
  - {path: spec.revisionHistoryLimit, op: add, after: 10, cause: server}
  - {path: spec.template.metadata.labels.mesh, op: add, after: "on", cause: server}
  - {path: 'spec.template.spec.containers[name=proxy]', op: add, after: {name: proxy, image: "proxy:3"}, cause: server}
  - {path: spec.template.spec.dnsPolicy, op: add, after: ClusterFirst, cause: server}
  - {path: spec.template.spec.restartPolicy, op: add, after: Always, cause: server}
  - {path: spec.template.spec.schedulerName, op: add, after: default-scheduler, cause: server}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  name: widgets.example.com
  action: update
  checkedBy: cluster
  problems: []
  changes:
  - &limit
    path: spec.versions[name=v1].schema.openAPIV3Schema.properties.spec.properties.limit
    op: add
    cause: manifest
    after: {description: "How many there may be.\nZero means any number, which is what an object gets that does not set it.", minimum: 0, type: integer}
  - {path: 'spec.versions[name=v1].schema.openAPIV3Schema.properties.spec.properties.mode.enum[2]', op: add, after: calm, cause: manifest}
- {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: gadgets.example.com, action: update, checkedBy: cluster, problems: [], changes: [*limit]}
- apiVersion: batch/v1
  kind: Job
  namespace: shop
  name: migrate
  source: {file: job.yaml, line: 1}
  action: replace
  checkedBy: cluster
  problems: []
  changes:
  - {path: 'spec.template.spec.containers[name=app].args[0]', op: change, before: up, after: down, cause: manifest}
  dependents: [{apiVersion: v1, kind: Pod, namespace: shop, name: migrate-x7}]
- {apiVersion: v1, kind: Secret, namespace: shop, name: login, action: none, checkedBy: cluster, ownershipOnly: true, changes: [], problems: []}
- apiVersion: v1
  kind: ServiceAccount
  namespace: shop
  name: web
  action: none
  checkedBy: comparison
  changes: []
  problems: [{severity: warning, code: retained, message: "metadata.labels.team stays, since helm also sets it."}]
