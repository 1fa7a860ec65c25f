package proof

import (
	"maps"
	"testing"

	"github.com/belay-k8s/belay/internal/testenv"
)

const metadata = `metadata: {name: $name, labels: {tier: $tier, $label}, $annotations}`

var metadataKnobs = knobs{
	"tier":        oneOf("front", "back"),
	"label":       optional("team", "a", "b", `""`),
	"annotations": optional("annotations", "{}", "{note: a}", "{note: b, example.com/more: c}"),
}

const pod = `template: {metadata: {labels: {app: web}, $podAnnotations}, spec: {
  $restart $account $dns $nodeSelector $podSecurity $tolerations $grace $volumes $init containers: [$containers]}}`

var podKnobs = metadataKnobs.and(knobs{
	"restart":        oneOf(""),
	"podAnnotations": optional("annotations", "{}", "{sum: a}", "{sum: b}"),
	"account":        oneOf("", "serviceAccountName: a, ", "serviceAccountName: b, ", "serviceAccount: c, "),
	"dns":            optional("dnsPolicy", "Default", "ClusterFirst"),
	"nodeSelector":   optional("nodeSelector", "{}", "{disk: fast}", "{disk: slow, zone: a}"),
	"podSecurity":    optional("securityContext", "{}", "{runAsUser: 1}", "{seccompProfile: {type: RuntimeDefault}}", "{sysctls: []}"),
	"tolerations":    optional("tolerations", "[]", "[{operator: Exists}]", "[{key: a, value: b}, {key: c, operator: Exists}]"),
	"grace":          optional("terminationGracePeriodSeconds", "0", "30", "60"),
	"volumes":        optional("volumes", "[$volumeList]", "[{name: data, $source}]"),
	"volumeList":     some(0, "{name: data, $source}", "{name: cache, emptyDir: {}}"),
	"source": oneOf("emptyDir: {}", "", "emptyDir: {medium: Memory}", "configMap: {name: a}", "configMap: {name: a, defaultMode: 256}",
		"secret: {secretName: a}", "hostPath: {path: /a}", "downwardAPI: {items: [{path: a, fieldRef: {fieldPath: metadata.name}}]}",
		"projected: {sources: [{serviceAccountToken: {path: a}}]}"),
	"init":       optional("initContainers", "[]", "[{name: init, image: init}]", "[{name: init, image: 'init:1'}]"),
	"containers": oneOf("$app", "$app, $side", "$side, $app"),
	"side":       oneOf("{name: side, image: side}", "{name: side, image: 'side:1'}"),
	"app":        oneOf("{name: app, image: $image, $pull $args $env $ports $probe $resources $stdin}"),
	"image":      oneOf("app", "'app:1'", "'app:latest'", "'app:2'"),
	"pull":       optional("imagePullPolicy", "Always", "Never"),
	"args":       optional("args", "[]", "[a, b]", "[b, a, c]"),
	"stdin":      optional("stdin", "true", "false"),
	"env":        optional("env", "[$variables]", "[{name: A, $value}]", "[{name: A, value: first}, {name: B}, {name: A, $value}]"),
	"variables":  some(0, "{name: A, $value}", "{name: B, value: b}", "{name: C}"),
	"value": oneOf("value: a", "valueFrom: {fieldRef: {fieldPath: metadata.name}}", "valueFrom: {secretKeyRef: {name: a, key: b}}",
		"valueFrom: {resourceFieldRef: {resource: limits.cpu}}", `value: ""`),
	"ports":    optional("ports", "[$portList]", "[{containerPort: 53, $protocol}]"),
	"portList": some(0, "{containerPort: 80, $portName}", "{containerPort: 53, protocol: UDP}", "{containerPort: 53}"),
	"portName": optional("name", "http", "web"),
	"protocol": optional("protocol", "TCP", "UDP"),
	"probe":    optional("livenessProbe", "{$handler}", "{$handler, periodSeconds: 5}", "{$handler, initialDelaySeconds: 0, timeoutSeconds: 0}"),
	"handler":  oneOf("httpGet: {port: 80}", "tcpSocket: {port: 80}", "exec: {command: [a]}", "grpc: {port: 80}", "httpGet: {port: http, path: /a, scheme: HTTPS}"),
	"resources": optional("resources", "{}", "{limits: {cpu: 1}}", "{limits: {cpu: 1000m, memory: 1024Mi}}",
		"{requests: {cpu: 0.5}, limits: {memory: 1Gi}}", "{limits: {}}"),
})

func theirs(more map[string]string) map[string]string {
	all := map[string]string{"metadata.labels.theirs": "a", "metadata.annotations.theirs": "b"}
	maps.Copy(all, more)
	return all
}

func theirsInPod(template string) map[string]string {
	return theirs(map[string]string{
		template + ".metadata.annotations.restartedAt":           "noon",
		template + ".spec.containers[name=app].env[name=THEIRS]": "{name: THEIRS, value: a}",
		template + ".spec.containers[name=app].workingDir":       "/theirs",
		template + ".spec.imagePullSecrets[name=theirs]":         "{name: theirs}",
		template + ".spec.securityContext.fsGroup":               "7",
	})
}

func workload(kind, spec string, own knobs) family {
	return family{
		kind: kind, knobs: podKnobs.and(own), theirs: theirsInPod("spec.template"),
		template: "{apiVersion: apps/v1, kind: " + kind + ", " + metadata + ",\n spec: {selector: {matchLabels: {app: web}}, " + spec + "\n " + pod + "}}",
	}
}

func deployments() family {
	return workload("Deployment", "$replicas $strategy $limit", knobs{
		"replicas": optional("replicas", "0", "1", "3"),
		"limit":    optional("revisionHistoryLimit", "2", "10"),
		"strategy": optional("strategy", "{type: Recreate}", "{}", "{type: RollingUpdate}", "{rollingUpdate: {maxSurge: 1}}",
			"{type: RollingUpdate, rollingUpdate: {maxUnavailable: 50%}}"),
	})
}

func statefulSets() family {
	return workload("StatefulSet", "serviceName: web, $replicas $strategy $retention", knobs{
		"replicas":  optional("replicas", "0", "3"),
		"retention": optional("persistentVolumeClaimRetentionPolicy", "{}", "{whenDeleted: Delete}"),
		"strategy":  optional("updateStrategy", "{type: OnDelete}", "{type: RollingUpdate}", "{rollingUpdate: {partition: 1}}", "{}"),
	})
}

func daemonSets() family {
	f := workload("DaemonSet", "$strategy", knobs{
		"strategy": optional("updateStrategy", "{type: OnDelete}", "{type: RollingUpdate}", "{rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}", "{}"),
	})
	f.allocated = []string{`metadata.annotations["deprecated.daemonset.template.generation"]`}
	return f
}

func cronJobs() family {
	return family{
		kind: "CronJob", theirs: theirsInPod("spec.jobTemplate.spec.template"),
		template: "{apiVersion: batch/v1, kind: CronJob, " + metadata + ",\n spec: {schedule: '0 0 1 1 *', $suspend $overlap jobTemplate: {spec: {$backoff\n " + pod + "}}}}",
		knobs: podKnobs.and(knobs{
			"restart": oneOf("restartPolicy: Never, ", "restartPolicy: OnFailure, "),
			"suspend": optional("suspend", "true", "false"),
			"overlap": optional("concurrencyPolicy", "Forbid", "Allow"),
			"backoff": optional("backoffLimit", "0", "6"),
		}),
	}
}

func services() family {
	return family{
		kind: "Service", theirs: theirs(map[string]string{"spec.publishNotReadyAddresses": "true"}),
		allocated: []string{"spec.clusterIP", "spec.clusterIPs", "spec.ports[*].nodePort", "spec.healthCheckNodePort"},
		template:  "{apiVersion: v1, kind: Service, " + metadata + ",\n spec: {$type $selector $affinity ports: [$ports]}}",
		knobs: metadataKnobs.and(knobs{
			"type": oneOf("", "type: NodePort, $traffic", "type: LoadBalancer, $traffic $nodePorts", "type: ClusterIP, $internal",
				"type: ExternalName, externalName: example.com, "),
			"traffic":   optional("externalTrafficPolicy", "Local", "Cluster"),
			"internal":  optional("internalTrafficPolicy", "Local"),
			"nodePorts": optional("allocateLoadBalancerNodePorts", "true"),
			"selector":  optional("selector", "{app: a}", "{app: b, tier: c}", "{}"),
			"affinity":  optional("sessionAffinity", "ClientIP", "None", "ClientIP, sessionAffinityConfig: {clientIP: {timeoutSeconds: 5}}"),
			"ports":     some(1, "{name: $http, port: $number, $target}", "{name: dns, port: 53, protocol: UDP}", "{name: dns-tcp, port: 53, $protocol}"),
			"http":      oneOf("http", "web"),
			"number":    oneOf("80", "8080"),
			"target":    optional("targetPort", "9090", "http"),
			"protocol":  optional("protocol", "TCP"),
		}),
	}
}

func secrets() family {
	return family{
		kind: "Secret", theirs: theirs(map[string]string{"data.theirs": "dGhlaXJz"}),
		template: "{apiVersion: v1, kind: Secret, " + metadata + ",\n $type $data $stringData}",
		knobs: metadataKnobs.and(knobs{
			"type":       optional("type", "Opaque"),
			"data":       optional("data", "{$encoded}"),
			"encoded":    some(0, "a: b25l", "b: dHdv", `empty: ""`),
			"stringData": optional("stringData", "{$plain}"),
			"plain":      some(0, "a: $text", "c: three", "d.txt: four"),
			"text":       oneOf("one", "other", `""`, `"two\nlines"`),
		}),
	}
}

// widgetSchema has defaults at several depths, keyed lists, a set, a schemaless part and two one-ofs.
const widgetSchema = `{"type": "object", "properties": {
	"size": {"type": "integer", "default": 1},
	"paused": {"type": "boolean"},
	"theirs": {"type": "string"},
	"tuning": {"type": "object", "default": {}, "properties": {"level": {"type": "string", "default": "low"}, "burst": {"type": "integer"}}},
	"repair": {"type": "object", "properties": {"eager": {"type": "boolean"}, "hints": {"type": "array", "items": {"type": "string"}}}},
	"tags": {"type": "array", "x-kubernetes-list-type": "set", "items": {"type": "string"}},
	"limits": {"type": "object", "additionalProperties": {"type": "string"}},
	"raw": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
	"steps": {"type": "array", "items": {"type": "object", "properties": {"run": {"type": "string"}, "tries": {"type": "integer", "default": 3}}}},
	"routes": {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["port", "protocol"],
		"items": {"type": "object", "required": ["port"], "properties": {
			"port": {"type": "integer"}, "protocol": {"type": "string", "default": "TCP"}, "weight": {"type": "integer", "default": 10}}}},
	"store": {"type": "object", "oneOf": [{"required": ["disk"]}, {"required": ["bucket"]}], "properties": {
		"disk": {"type": "object", "properties": {"class": {"type": "string", "default": "standard"}}},
		"bucket": {"type": "object", "properties": {"name": {"type": "string"}, "region": {"type": "string", "default": "near"}}}}},
	"auth": {"type": "object", "x-kubernetes-validations": [{"rule": "has(self.token) != has(self.basic)", "message": "set one of token and basic"}],
		"properties": {
			"token": {"type": "object", "properties": {"ttl": {"type": "integer", "default": 60}}},
			"basic": {"type": "object", "properties": {"user": {"type": "string"}}}}}}}`

func widgets(t *testing.T) family {
	version := testenv.InstallCRD(t, "Widget", widgetSchema).GroupVersion()
	return family{
		kind: "Widget",
		theirs: theirs(map[string]string{
			"spec.theirs": "a", "spec.limits.theirs": "b", "spec.routes[port=9,protocol=TCP]": "{port: 9, protocol: TCP, weight: 1}", "spec.raw.theirs": "{a: 1}",
		}),
		template: "{apiVersion: " + version.String() + ", kind: Widget, " + metadata + ",\n spec: {$size $paused $tuning $repair $tags $limits $raw $steps $routes $store $auth}}",
		knobs: metadataKnobs.and(knobs{
			"size":      optional("size", "0", "1", "2"),
			"paused":    optional("paused", "false", "true"),
			"tuning":    optional("tuning", "{}", "{level: high}", "{burst: 2}"),
			"repair":    optional("repair", "{eager: true}", "{}", "{hints: []}", "{eager: false, hints: [a]}"),
			"tags":      optional("tags", "[$tagList]", "[]"),
			"tagList":   some(0, "a", "b", "c"),
			"limits":    optional("limits", "{a: b}", "{}", `{a: "", c: d}`),
			"raw":       optional("raw", "{a: {b: 1}}", "{}", "{a: {}}", "{a: [1, {b: 2}]}", "{a: 1.5, c: {d: {e: []}}}", "{a: null}", "{a: {c: 2}}"),
			"steps":     optional("steps", "[{run: a}]", "[]", "[{run: b, tries: 1}, {run: a}]"),
			"routes":    optional("routes", "[$routeList]", "[]"),
			"routeList": some(0, "{port: 80, $weight}", "{port: 53, protocol: UDP}", "{port: 53, $protocol}"),
			"weight":    optional("weight", "1", "10"),
			"protocol":  optional("protocol", "TCP"),
			"store":     optional("store", "{disk: {}}", "{bucket: {name: a}}", "{disk: {class: fast}}", "{bucket: {}}"),
			"auth":      optional("auth", "{token: {}}", "{basic: {user: a}}", "{token: {ttl: 5}}", "{basic: {}}"),
		}),
	}
}
