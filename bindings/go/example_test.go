package scaleplan_test

import (
	"context"
	"fmt"
	"log"

	"scaleplan"
)

func Example() {
	plan, err := scaleplan.Solve(context.Background(), &scaleplan.Problem{
		NodeTypes: []scaleplan.NodeType{
			{Name: "cpu", Price: scaleplan.Ptr(0.384), Resources: scaleplan.Resources{"CPU": 8}},
			{Name: "a10g", Price: scaleplan.Ptr(1.006), Resources: scaleplan.Resources{"CPU": 4, "GPU": 1}},
		},
		Demands: []scaleplan.Demand{
			{ID: "embed", Count: scaleplan.Ptr[int64](3), Resources: scaleplan.Resources{"CPU": 1, "GPU": 0.5}},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan.Launch, plan.Cost.Launch)
	// Output: [{a10g 2}] 2.012
}
