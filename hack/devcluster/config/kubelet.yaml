apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  x509:
    clientCAFile: ${PKI}/ca.crt
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
volumePluginDir: ${STATE}/volume-plugins
clusterDomain: cluster.local
clusterDNS:
  - ${NODE_ADDRESS}
resolvConf: ""

# The node is a guest on someone's machine: its swap, full disk and kernel limits are not the kubelet's concern.
failSwapOn: false
oomScoreAdj: 0
imageGCHighThresholdPercent: 100
evictionHard:
  memory.available: 100Mi
featureGates:
  KubeletInUserNamespace: true

# Tests start pods in bursts.
maxPods: 250
kubeAPIQPS: 500
kubeAPIBurst: 1000
registryPullQPS: 0
serializeImagePulls: false
