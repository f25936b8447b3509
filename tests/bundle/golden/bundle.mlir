module {
  aie.device(npu2_1col) {
    %logical_core = aie.logical_tile<CoreTile>(?, ?)
    %logical_shim_noc = aie.logical_tile<ShimNOCTile>(?, ?)
    %logical_shim_noc_0 = aie.logical_tile<ShimNOCTile>(?, ?)
    aie.objectfifo @in(%logical_shim_noc, {%logical_core}, 2 : i32) : !aie.objectfifo<memref<4xi32>>  
    aie.objectfifo @out(%logical_core, {%logical_shim_noc_0}, 2 : i32) : !aie.objectfifo<memref<4xi32>>  
    %total = aie.buffer(%logical_core) {sym_name = "total"} : memref<1xi32> = dense<0>
    %0 = aie.core(%logical_core) {
      %c0 = arith.constant 0 : index
      %c9223372036854775807 = arith.constant 9223372036854775807 : index
      %c1 = arith.constant 1 : index
      scf.for %arg0 = %c0 to %c9223372036854775807 step %c1 {
        %1 = aie.objectfifo.acquire @in(Consume, 1) : !aie.objectfifosubview<memref<4xi32>>
        %2 = aie.objectfifo.subview.access %1[0] : !aie.objectfifosubview<memref<4xi32>> -> memref<4xi32>
        %3 = aie.objectfifo.acquire @out(Produce, 1) : !aie.objectfifosubview<memref<4xi32>>
        %4 = aie.objectfifo.subview.access %3[0] : !aie.objectfifosubview<memref<4xi32>> -> memref<4xi32>
        %c0_1 = arith.constant 0 : index
        %c4 = arith.constant 4 : index
        %c1_2 = arith.constant 1 : index
        scf.for %arg1 = %c0_1 to %c4 step %c1_2 {
          %5 = memref.load %2[%arg1] : memref<4xi32>
          %c0_3 = arith.constant 0 : index
          %6 = memref.load %total[%c0_3] : memref<1xi32>
          %7 = arith.addi %6, %5 : i32
          %c0_4 = arith.constant 0 : index
          memref.store %7, %total[%c0_4] : memref<1xi32>
          %c0_5 = arith.constant 0 : index
          %8 = memref.load %total[%c0_5] : memref<1xi32>
          memref.store %8, %4[%arg1] : memref<4xi32>
        }
        aie.objectfifo.release @in(Consume, 1)
        aie.objectfifo.release @out(Produce, 1)
      }
      aie.end
    }
    aie.runtime_sequence(%arg0: memref<8xi32>, %arg1: memref<4xi32>) {
      %1 = aiex.dma_configure_task_for @in {
        aie.dma_bd(%arg0 : memref<8xi32> offset = 0 len = 4 sizes = [1, 1, 1, 4] strides = [0, 0, 0, 1])
        aie.end
      }
      aiex.dma_start_task(%1)
      %2 = aiex.dma_configure_task_for @out {
        aie.dma_bd(%arg1 : memref<4xi32> offset = 0 len = 4 sizes = [1, 1, 1, 4] strides = [0, 0, 0, 1])
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%2)
      aiex.dma_await_task(%2)
      aiex.dma_free_task(%1)
      aiex.dma_free_task(%2)
    }
    aie.runtime_sequence @sequence_1(%arg0: memref<8xi32>, %arg1: memref<4xi32>) {
      %1 = aiex.dma_configure_task_for @in {
        aie.dma_bd(%arg0 : memref<8xi32> offset = 4 len = 4 sizes = [1, 1, 1, 4] strides = [0, 0, 0, 1])
        aie.end
      }
      aiex.dma_start_task(%1)
      %2 = aiex.dma_configure_task_for @out {
        aie.dma_bd(%arg1 : memref<4xi32> offset = 0 len = 4 sizes = [1, 1, 1, 4] strides = [0, 0, 0, 1])
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%2)
      aiex.dma_await_task(%2)
      aiex.dma_free_task(%1)
      aiex.dma_free_task(%2)
    }
  }
}
