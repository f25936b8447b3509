module {
  aie.device(npu1_1col) {
    %logical_core = aie.logical_tile<CoreTile>(?, ?)
    %logical_shim_noc = aie.logical_tile<ShimNOCTile>(0, 0)
    %logical_shim_noc_0 = aie.logical_tile<ShimNOCTile>(?, ?)
    %logical_shim_noc_1 = aie.logical_tile<ShimNOCTile>(?, ?)
    aie.objectfifo @in(%logical_shim_noc_0, {%logical_core}, 2 : i32) : !aie.objectfifo<memref<4x8xui8>>  
    aie.objectfifo @sequence(%logical_core, {%logical_shim_noc_1}, 2 : i32) : !aie.objectfifo<memref<4x8xui8>>  
    func.func private @in_1(!llvm.ptr, ui8) attributes {link_with = "in.o"}
    func.func private @in_2(memref<32xui8>, ui8) attributes {link_with = "in.o"}
    func.func private @"odd name"() attributes {link_with = "in_1.o"}
    %0 = aie.core(%logical_core) {
      %c0 = arith.constant 0 : index
      %c9223372036854775807 = arith.constant 9223372036854775807 : index
      %c1 = arith.constant 1 : index
      scf.for %arg0 = %c0 to %c9223372036854775807 step %c1 {
        %1 = aie.objectfifo.acquire @in(Consume, 1) : !aie.objectfifosubview<memref<4x8xui8>>
        %2 = aie.objectfifo.subview.access %1[0] : !aie.objectfifosubview<memref<4x8xui8>> -> memref<4x8xui8>
        %3 = aie.objectfifo.acquire @sequence(Produce, 1) : !aie.objectfifosubview<memref<4x8xui8>>
        %4 = aie.objectfifo.subview.access %3[0] : !aie.objectfifosubview<memref<4x8xui8>> -> memref<4x8xui8>
        %c1_2 = arith.constant 1 : index
        %c2 = arith.constant 2 : index
        %5 = memref.subview %4[%c1_2, %c2] [2, 4] [1, 1] : memref<4x8xui8> to memref<2x4xui8, strided<[8, 1], offset: ?>>
        %c0_3 = arith.constant 0 : index
        %c0_4 = arith.constant 0 : index
        %6 = memref.subview %2[%c0_3, %c0_4] [2, 4] [1, 1] : memref<4x8xui8> to memref<2x4xui8, strided<[8, 1], offset: ?>>
        %c0_5 = arith.constant 0 : index
        %c2_6 = arith.constant 2 : index
        %c1_7 = arith.constant 1 : index
        scf.for %arg1 = %c0_5 to %c2_6 step %c1_7 {
          %c0_12 = arith.constant 0 : index
          %c4_13 = arith.constant 4 : index
          %c1_14 = arith.constant 1 : index
          scf.for %arg2 = %c0_12 to %c4_13 step %c1_14 {
            %10 = memref.load %6[%arg1, %arg2] : memref<2x4xui8, strided<[8, 1], offset: ?>>
            memref.store %10, %5[%arg1, %arg2] : memref<2x4xui8, strided<[8, 1], offset: ?>>
          }
        }
        %c0_8 = arith.constant 0 : index
        %c4 = arith.constant 4 : index
        %c1_9 = arith.constant 1 : index
        scf.for %arg1 = %c0_8 to %c4 step %c1_9 {
          %c0_12 = arith.constant 0 : index
          %10 = memref.subview %4[%arg1, %c0_12] [1, 8] [1, 1] : memref<4x8xui8> to memref<1x8xui8, strided<[8, 1], offset: ?>>
          %c-56_i8 = arith.constant -56 : i8
          %11 = memref.extract_aligned_pointer_as_index %4 : memref<4x8xui8> -> index
          %c8 = arith.constant 8 : index
          %12 = arith.muli %arg1, %c8 : index
          %13 = arith.addi %11, %12 : index
          %c1_13 = arith.constant 1 : index
          %14 = arith.muli %c0_12, %c1_13 : index
          %15 = arith.addi %13, %14 : index
          %16 = arith.index_cast %15 : index to i32
          %17 = llvm.inttoptr %16 : i32 to !llvm.ptr
          %18 = builtin.unrealized_conversion_cast %c-56_i8 : i8 to ui8
          func.call @in_1(%17, %18) : (!llvm.ptr, ui8) -> ()
        }
        %c0_10 = arith.constant 0 : index
        %c1_11 = arith.constant 1 : index
        %7 = memref.load %2[%c0_10, %c1_11] : memref<4x8xui8>
        %8 = builtin.unrealized_conversion_cast %7 : ui8 to i8
        %collapse_shape = memref.collapse_shape %4 [[0, 1]] : memref<4x8xui8> into memref<32xui8>
        %9 = builtin.unrealized_conversion_cast %8 : i8 to ui8
        func.call @in_2(%collapse_shape, %9) : (memref<32xui8>, ui8) -> ()
        func.call @"odd name"() : () -> ()
        aie.objectfifo.release @in(Consume, 1)
        aie.objectfifo.release @sequence(Produce, 1)
      }
      aie.end
    }
    aie.trace @trace_1(%logical_core) {
      aie.trace.mode "Event-Time"
      aie.trace.packet type=core
      aie.trace.event<"INSTR_EVENT_0">
      aie.trace.event<"INSTR_EVENT_1">
      aie.trace.event<"INSTR_VECTOR">
      aie.trace.event<"MEMORY_STALL">
      aie.trace.event<"STREAM_STALL">
      aie.trace.event<"LOCK_STALL">
      aie.trace.event<"PORT_RUNNING_0">
      aie.trace.event<"PORT_RUNNING_1">
      aie.trace.port<0> port=DMA channel=0 direction=S2MM
      aie.trace.port<1> port=DMA channel=0 direction=MM2S
      aie.trace.start broadcast=15
      aie.trace.stop broadcast=14
    }
    aie.runtime_sequence @sequence_1(%arg0: memref<4x8xui8>, %arg1: memref<4x8xui8>) {
      aie.trace.host_config {buffer_size = 8192 : i32}
      aie.trace.start_config @trace_1
      %1 = aiex.dma_configure_task_for @in {
        aie.dma_bd(%arg0 : memref<4x8xui8> offset = 0 len = 32 sizes = [1, 1, 1, 32] strides = [0, 0, 0, 1])
        aie.end
      }
      aiex.dma_start_task(%1)
      %2 = aiex.dma_configure_task_for @sequence {
        aie.dma_bd(%arg1 : memref<4x8xui8> offset = 0 len = 32 sizes = [1, 1, 1, 32] strides = [0, 0, 0, 1])
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%2)
      %c0_i32 = arith.constant 0 : i32
      %c0_i32_2 = arith.constant 0 : i32
      %c0_i32_3 = arith.constant 0 : i32
      %c0_i32_4 = arith.constant 0 : i32
      %c1_i32 = arith.constant 1 : i32
      %c1_i32_5 = arith.constant 1 : i32
      aiex.npu.sync(%c0_i32, %c0_i32_2, %c0_i32_3, %c0_i32_4, %c1_i32, %c1_i32_5) : i32, i32, i32, i32, i32, i32
      aiex.dma_await_task(%2)
      aiex.dma_free_task(%1)
      aiex.dma_free_task(%2)
    }
  }
}
