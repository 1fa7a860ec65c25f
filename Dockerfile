# The image that `belay guard manifests --image` installs. See docs/guard.md.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /belay ./cmd/belay

# The guard talks only to the API server, whose CA it is given, so it needs no system files.
FROM scratch
COPY --from=build /belay /belay
# A number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
EXPOSE 9443
ENTRYPOINT ["/belay"]
