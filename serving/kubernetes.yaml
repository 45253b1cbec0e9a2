# Push the image of serving/Dockerfile to your registry, and put its name below. Clients in the
# cluster call legal-keras:8500. The server has no authentication, so do not expose it further.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: legal-keras
spec:
  selector:
    matchLabels: {app: legal-keras}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app: legal-keras}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 125
      containers:
        - name: serving
          image: legal-keras-serving:1
          # The image's entrypoint would also open REST, which has no TLS. Leaving that port out of
          # the Service is not enough, since a headless Service gives clients the pods' addresses.
          command: [tensorflow_model_server]
          args:
            - --port=8500
            - --model_config_file=/config/models.config
            - --grpc_max_threads=32
            - --rest_api_timeout_in_ms=600000 # applies if you add --rest_api_port=8501
            - --max_num_load_retries=0 # a model that does not load ends the server at once
            # Clients then look the name up again, and so find new pods and drop old ones.
            - --grpc_channel_arguments=grpc.max_connection_age_ms=30000
          ports:
            - {name: grpc, containerPort: 8500}
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 6Gi}
          # The port opens only once every model has loaded and warmed up. Connecting to it needs
          # no free gRPC thread, so a busy pod is neither restarted nor taken out of the Service.
          startupProbe:
            tcpSocket: {port: grpc}
            periodSeconds: 5
            failureThreshold: 60
          readinessProbe:
            tcpSocket: {port: grpc}
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: grpc}
            timeoutSeconds: 5
          # The server has no graceful shutdown: as process 1 it ignores SIGTERM, and it is killed
          # when the grace period ends. So it waits here, answering, until clients have left: 30 s
          # for the cluster's DNS cache, 30 s for gRPC's, up to 33 s for a connection to grow old,
          # and the rest for the last requests.
          lifecycle:
            preStop:
              exec: {command: [sleep, "120"]}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
---
apiVersion: v1
kind: Service
metadata:
  name: legal-keras
spec:
  clusterIP: None # gRPC keeps its connection, so a client must see every pod to spread its requests
  selector: {app: legal-keras}
  ports:
    - {name: grpc, port: 8500, targetPort: grpc}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: legal-keras
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: legal-keras}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
# The app, from the image of serving/app.Dockerfile. It holds no state, so any pod takes any request.
# Put your own sign-in in front of it, and add that host's name with another --allow-host.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: legal-keras-app
spec:
  replicas: 2
  selector:
    matchLabels: {app: legal-keras-app}
  template:
    metadata:
      labels: {app: legal-keras-app}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 40
      containers:
        - name: app
          image: legal-keras-app:1
          args: [--server=legal-keras:8500, --allow-host=legal-keras-app]
          ports:
            - {name: http, containerPort: 8000}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 4Gi}
          readinessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
          lifecycle:
            preStop: # It answers until the Service has dropped it.
              exec: {command: [sleep, "10"]}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
---
apiVersion: v1
kind: Service
metadata:
  name: legal-keras-app
spec:
  selector: {app: legal-keras-app}
  ports:
    - {name: http, port: 8000, targetPort: http}
