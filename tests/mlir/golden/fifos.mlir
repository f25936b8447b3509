module {
  aie.device(npu2_2col) {
    %logical_core = aie.logical_tile<CoreTile>(?, ?)
    %logical_core_0 = aie.logical_tile<CoreTile>(?, ?)
    %logical_shim_noc = aie.logical_tile<ShimNOCTile>(?, ?)
    %logical_mem = aie.logical_tile<MemTile>(?, ?)
    %logical_mem_1 = aie.logical_tile<MemTile>(?, ?)
    %logical_shim_noc_2 = aie.logical_tile<ShimNOCTile>(?, ?)
    aie.objectfifo @in(%logical_shim_noc, {%logical_mem}, 2 : i32) : !aie.objectfifo<memref<8xi32>>  
    aie.objectfifo @in_split0(%logical_mem dimensionsToStream [<size = 2, stride = 1>, <size = 2, stride = 2>], {%logical_core}, 2 : i32) : !aie.objectfifo<memref<4xi32>>  
    aie.objectfifo @in_split1(%logical_mem, {%logical_core_0}, 2 : i32) : !aie.objectfifo<memref<4xi32>>  
    aie.objectfifo.link [@in] -> [@in_split0, @in_split1]([] [0, 4])
    aie.objectfifo @"out \22put\22"(%logical_mem_1, {%logical_shim_noc_2}, 3 : i32) : !aie.objectfifo<memref<2xi32>>  
    aie.objectfifo @"out \22put\22_join0"(%logical_core, {%logical_mem_1}, 3 : i32) : !aie.objectfifo<memref<1xi32>>  
    aie.objectfifo @"out \22put\22_join1"(%logical_core_0, {%logical_mem_1}, 3 : i32) : !aie.objectfifo<memref<1xi32>>  
    aie.objectfifo.link [@"out \22put\22_join0", @"out \22put\22_join1"] -> [@"out \22put\22"]([0, 1] [])
    %0 = aie.lock(%logical_core)
    %1 = aie.lock(%logical_core_0)
    %scale0 = aie.buffer(%logical_core) {sym_name = "scale0"} : memref<2xi32> = dense<[0, 1]>
    %scale1 = aie.buffer(%logical_core_0) {sym_name = "scale1"} : memref<2xi32> = dense<[0, 1]>
    %2 = aie.core(%logical_core) {
      %c0 = arith.constant 0 : index
      %c9223372036854775807 = arith.constant 9223372036854775807 : index
      %c1 = arith.constant 1 : index
      scf.for %arg0 = %c0 to %c9223372036854775807 step %c1 {
        %4 = aie.objectfifo.acquire @in_split0(Consume, 1) : !aie.objectfifosubview<memref<4xi32>>
        %5 = aie.objectfifo.subview.access %4[0] : !aie.objectfifosubview<memref<4xi32>> -> memref<4xi32>
        %6 = aie.objectfifo.acquire @"out \22put\22_join0"(Produce, 1) : !aie.objectfifosubview<memref<1xi32>>
        %7 = aie.objectfifo.subview.access %6[0] : !aie.objectfifosubview<memref<1xi32>> -> memref<1xi32>
        %c1_i32 = arith.constant 1 : i32
        aie.use_lock(%0, Acquire, %c1_i32)
        %cst = arith.constant 5.000000e-01 : f32
        %c0_3 = arith.constant 0 : index
        %c4 = arith.constant 4 : index
        %c1_4 = arith.constant 1 : index
        %8 = scf.for %arg1 = %c0_3 to %c4 step %c1_4 iter_args(%arg2 = %cst) -> (f32) {
          %10 = memref.load %5[%arg1] : memref<4xi32>
          %11 = arith.sitofp %10 : i32 to f32
          %12 = arith.addf %arg2, %11 : f32
          scf.yield %12 : f32
        }
        %cst_5 = arith.constant 1.000000e+01 : f32
        %9 = arith.cmpf ogt, %8, %cst_5 : f32
        scf.if %9 {
          %c0_6 = arith.constant 0 : index
          %10 = memref.load %scale0[%c0_6] : memref<2xi32>
          %11 = arith.fptosi %8 : f32 to i32
          %12 = arith.muli %11, %10 : i32
          %c0_7 = arith.constant 0 : index
          memref.store %12, %7[%c0_7] : memref<1xi32>
        } else {
          %c1_6 = arith.constant 1 : index
          %10 = memref.load %scale0[%c1_6] : memref<2xi32>
          %c0_7 = arith.constant 0 : index
          memref.store %10, %7[%c0_7] : memref<1xi32>
        }
        aie.objectfifo.release @in_split0(Consume, 1)
        aie.objectfifo.release @"out \22put\22_join0"(Produce, 1)
      }
      aie.end
    }
    %3 = aie.core(%logical_core_0) {
      %c0 = arith.constant 0 : index
      %c9223372036854775807 = arith.constant 9223372036854775807 : index
      %c1 = arith.constant 1 : index
      scf.for %arg0 = %c0 to %c9223372036854775807 step %c1 {
        %4 = aie.objectfifo.acquire @in_split1(Consume, 1) : !aie.objectfifosubview<memref<4xi32>>
        %5 = aie.objectfifo.subview.access %4[0] : !aie.objectfifosubview<memref<4xi32>> -> memref<4xi32>
        %6 = aie.objectfifo.acquire @"out \22put\22_join1"(Produce, 1) : !aie.objectfifosubview<memref<1xi32>>
        %7 = aie.objectfifo.subview.access %6[0] : !aie.objectfifosubview<memref<1xi32>> -> memref<1xi32>
        %c1_i32 = arith.constant 1 : i32
        aie.use_lock(%1, Acquire, %c1_i32)
        %cst = arith.constant 5.000000e-01 : f32
        %c0_3 = arith.constant 0 : index
        %c4 = arith.constant 4 : index
        %c1_4 = arith.constant 1 : index
        %8 = scf.for %arg1 = %c0_3 to %c4 step %c1_4 iter_args(%arg2 = %cst) -> (f32) {
          %10 = memref.load %5[%arg1] : memref<4xi32>
          %11 = arith.sitofp %10 : i32 to f32
          %12 = arith.addf %arg2, %11 : f32
          scf.yield %12 : f32
        }
        %cst_5 = arith.constant 1.000000e+01 : f32
        %9 = arith.cmpf ogt, %8, %cst_5 : f32
        scf.if %9 {
          %c0_6 = arith.constant 0 : index
          %10 = memref.load %scale1[%c0_6] : memref<2xi32>
          %11 = arith.fptosi %8 : f32 to i32
          %12 = arith.muli %11, %10 : i32
          %c0_7 = arith.constant 0 : index
          memref.store %12, %7[%c0_7] : memref<1xi32>
        } else {
          %c1_6 = arith.constant 1 : index
          %10 = memref.load %scale1[%c1_6] : memref<2xi32>
          %c0_7 = arith.constant 0 : index
          memref.store %10, %7[%c0_7] : memref<1xi32>
        }
        aie.objectfifo.release @in_split1(Consume, 1)
        aie.objectfifo.release @"out \22put\22_join1"(Produce, 1)
      }
      aie.end
    }
    aie.runtime_sequence(%arg0: memref<16xi32>, %arg1: memref<4xi32>) {
      %c2_i32 = arith.constant 2 : i32
      aiex.npu.rtp_write(@scale0, 0, %c2_i32) : i32
      %c2_i32_3 = arith.constant 2 : i32
      aiex.npu.rtp_write(@scale1, 0, %c2_i32_3) : i32
      aiex.set_lock(%0, 1)
      aiex.set_lock(%1, 1)
      %4 = aiex.dma_configure_task_for @in {
        aie.dma_bd(%arg0 : memref<16xi32> offset = 0 len = 8 sizes = [2, 1, 1, 8] strides = [8, 0, 0, 1])
        aie.end
      } {repeat_count = 1 : i32}
      aiex.dma_start_task(%4)
      %5 = aiex.dma_configure_task_for @"out \22put\22" {
        aie.dma_bd(%arg1 : memref<4xi32> offset = 0 len = 4 sizes = [1, 1, 1, 4] strides = [0, 0, 0, 1])
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%5)
      aiex.dma_await_task(%5)
      aiex.dma_free_task(%4)
      aiex.dma_free_task(%5)
    }
  }
}
