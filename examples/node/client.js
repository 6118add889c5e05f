// Calls safewalk from Node. README.md in the folder above says how to run it.

import { argv } from "node:process";
import { Readable } from "node:stream";
import { fileURLToPath, URL } from "node:url";
import { promisify } from "node:util";

import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const schema = fileURLToPath(new URL("../../proto/safewalk/v1/safewalk.proto", import.meta.url));
const { SafeWalkService } = grpc.loadPackageDefinition(protoLoader.loadSync(schema)).safewalk.v1;
const client = new SafeWalkService(argv[2] ?? "127.0.0.1:50051", grpc.credentials.createInsecure(), {
  // A long path is more than the default of 4 MiB.
  "grpc.max_receive_message_length": -1,
});

const solve = promisify(client.solve.bind(client));
const request = { grid: { text: "01000/01010/00010" }, health: 1, includePath: true };
const one = await solve(request, { deadline: Date.now() + 5000 });
console.log(`solve: least health ${one.minHealth}, path ${one.path}`);

// Grid n is one row of 50 cells, of which the first n % 50 are unsafe.
function* messages() {
  for (let first = 0; first < 10_000; first += 500) {
    const requests = Array.from({ length: 500 }, (_, offset) => {
      const cells = new Uint8Array(50).fill(1, 0, (first + offset) % 50);
      return { grid: { rowCount: 1, columnCount: 50, cells }, health: 10 };
    });
    yield { requests };
  }
}

// The pipe sends as fast as the server reads, while the loop takes the results.
const stream = client.solveBatch();
Readable.from(messages()).pipe(stream);
let answered = 0;
let survivable = 0;
for await (const reply of stream) {
  for (const { response, error } of reply.results) {
    if (error) throw new Error(`grid ${answered}: ${error.message}`);
    answered += 1;
    if (response.survivable) survivable += 1;
  }
}
console.log(`batch: ${answered} results, ${survivable} survivable with health 10`);
client.close();
