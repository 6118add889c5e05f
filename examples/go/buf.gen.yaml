version: v2
inputs:
  - directory: ../../proto
plugins:
  - local: protoc-gen-go
    out: .
    opt: module=safewalk
  - local: protoc-gen-go-grpc
    out: .
    opt: module=safewalk
