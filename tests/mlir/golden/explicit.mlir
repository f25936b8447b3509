module {
  aie.device(npu2) {
    %logical_shim_noc = aie.logical_tile<ShimNOCTile>(0, 0)
    %logical_mem = aie.logical_tile<MemTile>(0, 1)
    aie.flow(%logical_shim_noc, DMA : 0, %logical_mem, DMA : 0)
    aie.packet_flow(2) {
      aie.packet_source<%logical_mem, DMA : 0>
      aie.packet_dest<%logical_shim_noc, DMA : 0>
    }
    aie.shim_dma_allocation @up(%logical_shim_noc, MM2S, 0)
    %empty = aie.lock(%logical_mem) {init = 1 : i32, sym_name = "empty"}
    %full = aie.lock(%logical_mem, 3) {init = 0 : i32, sym_name = "full"}
    %data = aie.buffer(%logical_mem) {sym_name = "data"} : memref<4xi32> 
    %0 = aie.memtile_dma(%logical_mem) {
      %1 = aie.dma_start(S2MM, 0, ^bb1, ^bb2)
    ^bb1:
      %c1_i32 = arith.constant 1 : i32
      aie.use_lock(%empty, AcquireGreaterEqual, %c1_i32)
      aie.dma_bd(%data : memref<4xi32> offset = 0 len = 4)
      %c1_i32_0 = arith.constant 1 : i32
      aie.use_lock(%full, Release, %c1_i32_0)
      aie.next_bd ^bb1
    ^bb2:
      %2 = aie.dma_start(MM2S, 0, ^bb3, ^bb4) {pad_value = 9 : i32}
    ^bb3:
      %c1_i32_1 = arith.constant 1 : i32
      aie.use_lock(%full, AcquireGreaterEqual, %c1_i32_1)
      aie.dma_bd(%data : memref<4xi32> offset = 0 len = 6 sizes = [4] strides = [1] pad [<const_pad_before = 1, const_pad_after = 1>]) {packet = #aie.packet_info<pkt_type = 0, pkt_id = 2>}
      %c1_i32_2 = arith.constant 1 : i32
      aie.use_lock(%empty, Release, %c1_i32_2)
      aie.next_bd ^bb3
    ^bb4:
      aie.end
    }
    aie.runtime_sequence(%arg0: memref<8xi32>, %arg1: memref<6xi32>, %arg2: i32) {
      %1 = aiex.dma_configure_task_for @up {
        aie.dma_bd(%arg0 : memref<8xi32> offset = %arg2 len = 4 sizes = [1, 1, 1, 4] strides = [0, 0, 0, 1])
        aie.end
      }
      aiex.dma_start_task(%1)
      %2 = aiex.dma_configure_task(%logical_shim_noc, S2MM, 0) {
        aie.dma_bd(%arg1 : memref<6xi32> offset = 0 len = 6)
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%2)
      aiex.dma_await_task(%2)
    }
  }
}
