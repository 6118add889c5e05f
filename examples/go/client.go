// Calls safewalk from Go. README.md in the folder above says how to run it.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"

	pb "safewalk/v1"
)

func main() {
	address := "127.0.0.1:50051"
	if len(os.Args) > 1 {
		address = os.Args[1]
	}
	// A long path is more than the default of 4 MiB.
	anySize := grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32))
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()), anySize)
	check(err)
	defer connection.Close()
	client := pb.NewSafeWalkServiceClient(connection)
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	grid := &pb.Grid{Encoding: &pb.Grid_Text{Text: "01000/01010/00010"}}
	one, err := client.Solve(ctx, &pb.SolveRequest{Grid: grid, Health: proto.Int32(1), IncludePath: true})
	check(err)
	fmt.Printf("solve: least health %d, path %s\n", one.MinHealth, one.Path)

	stream, err := client.SolveBatch(ctx)
	check(err)
	go send(stream)
	answered, survivable := 0, 0
	for {
		reply, err := stream.Recv()
		if err == io.EOF {
			break
		}
		check(err)
		for _, result := range reply.Results {
			if failure := result.GetError(); failure != nil {
				log.Fatalf("grid %d: %s", answered, failure.Message)
			}
			answered++
			if result.GetResponse().GetSurvivable() {
				survivable++
			}
		}
	}
	fmt.Printf("batch: %d results, %d survivable with health 10\n", answered, survivable)
}

// Grid n is one row of 50 cells, of which the first n % 50 are unsafe.
func send(stream pb.SafeWalkService_SolveBatchClient) {
	defer stream.CloseSend()
	for first := 0; first < 10000; first += 500 {
		message := &pb.SolveBatchRequest{}
		for n := first; n < first+500; n++ {
			cells := make([]byte, 50)
			for column := range cells[:n%50] {
				cells[column] = 1
			}
			grid := &pb.Grid{RowCount: 1, ColumnCount: 50, Encoding: &pb.Grid_Cells{Cells: cells}}
			message.Requests = append(message.Requests, &pb.SolveRequest{Grid: grid, Health: proto.Int32(10)})
		}
		if stream.Send(message) != nil {
			return // Recv reports why.
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
