// The parts of Pulumi's protocol that are not plain messages. All message classes come from the installed SDK.
import { createRequire } from "node:module";
import { Metadata, type ServerErrorResponse, status } from "@grpc/grpc-js";
import { ErrorResourceInitFailed } from "@pulumi/pulumi/proto/provider_pb";
import { Status } from "@pulumi/pulumi/proto/status_pb";
import type * as anyProto from "google-protobuf/google/protobuf/any_pb";
import type * as emptyProto from "google-protobuf/google/protobuf/empty_pb";
import type * as structProto from "google-protobuf/google/protobuf/struct_pb";
import { plain } from "../../model/json";
import type { Properties } from "../wire";

// The SDK's serializers accept only the classes of its own copy of the library.
const fromSdk = createRequire(require.resolve("@pulumi/pulumi/proto/provider_pb"));
const { Any } = fromSdk("google-protobuf/google/protobuf/any_pb") as typeof anyProto;
const { Struct } = fromSdk("google-protobuf/google/protobuf/struct_pb") as typeof structProto;
export const { Empty } = fromSdk("google-protobuf/google/protobuf/empty_pb") as typeof emptyProto;

export function toStruct(properties: Properties): structProto.Struct {
  return Struct.fromJavaScript(plain(properties) as Record<string, structProto.JavaScriptValue>);
}

export function fromStruct(struct: structProto.Struct | undefined): Properties {
  return struct?.toJavaScript() ?? {};
}

/** An error for the engine. With `partial`, it keeps the resource in the state, and updates it next time. */
export function rpcError(message: string, partial?: { id: string; state: Properties }): ServerErrorResponse {
  const metadata = new Metadata();
  if (partial) {
    const failed = new ErrorResourceInitFailed().setId(partial.id).setProperties(toStruct(partial.state));
    const detail = new Any();
    detail.pack(failed.setReasonsList([message]).serializeBinary(), "pulumirpc.ErrorResourceInitFailed");
    const whole = new Status().setCode(status.UNKNOWN).setMessage(message).setDetailsList([detail]);
    metadata.add("grpc-status-details-bin", Buffer.from(whole.serializeBinary()));
  }
  return Object.assign(new Error(message), { code: status.UNKNOWN, metadata });
}
