// Blocks that branch to each other. Each number becomes its count of steps to 1 in Collatz's rule.
aie.device(npu2) {
  %shim = aie.tile(0, 0)
  %tile = aie.tile(0, 2)
  aie.objectfifo @in(%shim, {%tile}, 1 : i32) : !aie.objectfifo<memref<4xi32>>
  aie.objectfifo @out(%tile, {%shim}, 1 : i32) : !aie.objectfifo<memref<4xi32>>
  func.func @steps(%start: i32) -> i32 {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %three = arith.constant 3 : i32
    %small = arith.cmpi sle, %start, %one : i32
    cf.cond_br %small, ^none, ^head(%start, %zero : i32, i32)
  ^none:
    return %zero : i32
  ^head(%n: i32, %count: i32):
    %odd = arith.trunci %n : i32 to i1
    cf.cond_br %odd, ^up, ^down
  ^up:
    %triple = arith.muli %n, %three : i32
    %more = arith.addi %triple, %one : i32
    cf.br ^test(%more : i32)
  ^down:
    %half = arith.shrui %n, %one : i32
    cf.br ^test(%half : i32)
  ^test(%next: i32):
    %total = arith.addi %count, %one : i32
    %done = arith.cmpi eq, %next, %one : i32
    cf.cond_br %done, ^exit, ^head(%next, %total : i32, i32)
  ^exit:
    return %total : i32
  }
  aie.core(%tile) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    cf.br ^object
  ^object:
    %x = aie.objectfifo.acquire @in(Consume, 1) : memref<4xi32>
    %y = aie.objectfifo.acquire @out(Produce, 1) : memref<4xi32>
    cf.br ^element(%c0 : index)
  ^element(%i: index):
    %goes = arith.cmpi slt, %i, %c4 : index
    cf.cond_br %goes, ^body, ^release
  ^body:
    %v = memref.load %x[%i] : memref<4xi32>
    %r = func.call @steps(%v) : (i32) -> i32
    memref.store %r, %y[%i] : memref<4xi32>
    %j = arith.addi %i, %c1 : index
    cf.br ^element(%j : index)
  ^release:
    aie.objectfifo.release @in(Consume, 1)
    aie.objectfifo.release @out(Produce, 1)
    cf.br ^object
  }
  aie.runtime_sequence(%from: memref<4xi32>, %to: memref<4xi32>) {
    aiex.npu.dma_memcpy_nd(%from[0, 0, 0, 0][1, 1, 1, 4][0, 0, 0, 1]) {id = 0 : i64, metadata = @in} : memref<4xi32>
    aiex.npu.dma_memcpy_nd(%to[0, 0, 0, 0][1, 1, 1, 4][0, 0, 0, 1]) {id = 1 : i64, metadata = @out} : memref<4xi32>
    aiex.npu.dma_wait {symbol = @out}
  }
}
