// What Ironsand prints must read back to a design that prints the same and computes the same.

#include "design/ir.hpp"
#include "design/registers.hpp"
#include "ironsand/design/read_mlir.hpp"
#include "ironsand/export/mlir.hpp"
#include "ironsand/ops/operator.hpp"
#include "runtime/observer.hpp"
#include "support/golden_designs.hpp"
#include "support/operators.hpp"
#include "support/random_designs.hpp"

namespace ironsand::testing {
namespace {

Design read_back(const Design& design, const MlirOptions& options = {}) {
  const std::string text = to_mlir(design, options);
  const Module module = read_mlir(text, {.kernels = design.kernels()});
  EXPECT_EQ(to_mlir(module, {.locations = options.locations}), text);
  return module.design();
}

TEST(RoundTrip, OfTheGoldenDesigns) {
  for (const Design& design : {fifo_design(), explicit_design(), corner_design()}) {
    read_back(design);
    read_back(design, {.pin_placement = true});
    read_back(design, {.locations = true});
    // The text alone is enough to print it again.
    EXPECT_EQ(to_mlir(read_mlir(to_mlir(design))), to_mlir(design));
  }
  read_back(fifo_design(), {.reload_each_call = true});
  EXPECT_EQ(run_once(read_back(fifo_design())), run_once(fifo_design()));
}

TEST(RoundTrip, OfPartsOfABufferThatAKernelIsGiven) {
  const Type part = array_of<int>(16);
  const Kernel kernel("join", {part, part}, {.object_file = "join.o"});
  const Buffer table(array_of<int>(64));
  Program program;
  program.worker([&] { kernel({table.array().view({16}, {16}), table.array().view({32}, {16})}); });
  program.sequence({}, [] {});
  EXPECT_THAT(to_mlir(read_back(program.finish())), Says("memref.subview"));
}

TEST(RoundTrip, OfRandomDesigns) {
  const Warnings ignored;
  int ran = 0;
  for (unsigned seed = 1; seed <= 24; ++seed) {
    SCOPED_TRACE(seed);
    RandomDesign random(seed);
    const Design design = random.finish();
    const Design again = read_back(design);
    if (error_of([&] { const Executable fits(design); }) != "(no error)") continue;
    EXPECT_EQ(values_of(run_once(again, {}, random.input)), random.expected);
    if (seed % 4 == 1) {
      EXPECT_EQ(values_of(run_once(read_back(design, {.pin_placement = true}), {}, random.input)),
                random.expected);
    }
    ++ran;
  }
  EXPECT_GT(ran, 15);
}

struct OperatorCase {
  const char* name;
  Fields fields;
  Values values = {};
};

const Fields one_line = {{"size", 512}, {"num_aie_columns", 1}};
const Fields some_rows = {{"rows", 4}, {"tile_size", 64}};

const OperatorCase operator_cases[] = {
    {"ElementwiseAdd", one_line},
    {"ElementwiseMul", one_line, {{"valid", 400}}},
    {"AXPY", one_line},
    {"ReLU", one_line},
    {"Clamp", {{"size", 512}, {"low", -0.3}, {"high", 1.1}}},
    {"LeakyReLU", one_line},
    {"Tanh", one_line},
    {"Sigmoid", one_line},
    {"SiLU", one_line},
    {"GELU", one_line},
    {"Log", {{"size", 512}, {"offset", 4.5}}},
    {"Exp", one_line},
    {"Sqrt", one_line},
    {"ElementwiseDiv", one_line},
    {"ElementwisePow", one_line},
    {"RowwiseAdd", some_rows},
    {"RowwiseDiv", some_rows},
    {"RowwisePow", some_rows},
    {"Sum", {{"rows", 5}, {"cols", 150}, {"block", 64}}, {{"valid_cols", 70}}},
    {"Mean", {{"rows", 4}, {"cols", 37}}},
    {"Max", {{"rows", 3}, {"cols", 5}}},
    {"Broadcast", {{"rows", 19}, {"cols", 50}, {"block", 32}}, {{"valid_rows", 6}}},
    {"Cast", {{"size", 50}, {"output_dtype", DType::u8}}},
    {"Q4GEMV", {{"M", 150}, {"K", 120}, {"tile_k", 64}}},
    {"Q4GEMM", {{"M", 24}, {"K", 128}, {"N", 60}}, {{"valid_k", 100}}},
    {"RowwiseMul", some_rows, {{"valid_rows", 2}}},
    {"GEMV", {{"M", 128}, {"K", 96}}, {{"valid_rows", 21}}},
    {"GEMM", {{"M", 24}, {"K", 80}, {"N", 40}, {"tile_k", 32}}, {{"valid_k", 67}}},
    {"GEMM",
     {{"M", 16}, {"K", 24}, {"N", 16}, {"input_dtype", DType::i8}, {"output_dtype", DType::i16}}},
    {"RMSNorm", {{"rows", 8}, {"tile_size", 150}, {"weighted", true}}},
    {"LayerNorm", some_rows},
    {"RoPE", {{"rows", 6}, {"cols", 64}, {"angle_rows", 2}}},
    {"Softmax", {{"rows", 8}, {"cols", 64}}, {{"valid_cols", 59}}},
    {"Softmax", {{"rows", 8}, {"cols", 150}, {"block", 64}}},
    {"MHA", {{"num_heads", 2}, {"seq_pad", 20}, {"kv_len", 90}, {"d", 32}, {"window", 50}}},
    {"MHA",
     {{"num_heads", 3}, {"num_KV_heads", 1}, {"seq_len", 1}, {"kv_len", 128}},
     {{"valid_keys", 71}}},
    {"Sample", {{"vocab", 301}, {"chunk", 64}, {"steps", 2}}, {{"row", 0}}},
    {"GEMV", {{"M", 16}, {"K", 192}, {"coded_a", true}, {"tile_size_input", 1}}},
    {"Decode", {{"M", 4}, {"K", 128}, {"rows", 2}}},
    {"DepthwiseConv1d", {{"rows", 7}, {"channels", 40}}},
    {"SelectiveScan",
     {{"rows", 5}, {"heads", 3}, {"head_dim", 4}, {"state_size", 20}},
     {{"valid", 4}}},
    {"Softmax", {{"rows", 3}, {"cols", 40}, {"input_dtype", DType::f32}}},
    {"Softmax",
     {{"rows", 9},
      {"cols", 32},
      {"input_dtype", DType::f32},
      {"has_addend", true},
      {"soft_cap", 2.5},
      {"window", 5},
      {"period", 8}}},
    {"flm.ProjectionGEMM",
     {{"M", 8}, {"K", 24}, {"N", 32}, {"precision", "high"}, {"epilogue", "gelu"}}},
    {"flm.DequantBFP", {{"K", 512}, {"N", 64}}},
    {"Transpose", {{"M", 30}, {"N", 17}}},
    {"Dequant", {{"size", 256}}},
    {"Gather", {{"rows", 3}, {"table_rows", 9}, {"row", 8}}},
    {"Copy",
     {{"input_buffer_size", 32},
      {"output_buffer_size", 32},
      {"src", AccessPattern{0, {{4, 2}, {4, 8}, {2, 1}}}},
      {"dst", AccessPattern::run(0, 32)}}},
};

/// Makes the call, and then the same call of the design that its text reads back to.
void call_both(const ObservedCall& call, const std::function<void()>& run, bool& is_inside) {
  if (is_inside) return run();
  std::vector<Argument> arguments;
  arguments.reserve(call.tensors.size());
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    arguments.push_back(call.tensors[i] ? Argument(call.tensors[i].clone())
                                        : Argument(call.numbers[i].integer));
  }
  run();
  is_inside = true;
  Executable(read_back(call.design)).call(arguments);
  is_inside = false;
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    if (call.tensors[i]) {
      EXPECT_TRUE(std::get<Tensor>(arguments[i]) == call.tensors[i]) << "argument " << i;
    }
  }
}

TEST(RoundTrip, OfEveryOperator) {
  bool is_inside = false;
  int calls = 0;
  const Observation observation([&](const ObservedCall& call, const auto& run) {
    ++calls;
    call_both(call, run, is_inside);
  });
  for (const OperatorCase& each : operator_cases) {
    SCOPED_TRACE(each.name);
    ValueNames varying;
    for (const auto& [name, value] : each.values) varying.insert(name);
    const Operator op =
        Operator(each.name, each.fields).with_varying(varying).resolved(Device::npu2(2));
    std::vector<Tensor> operands;
    for (const Slot* slot : op.definition().slots()) {
      const bool counts = slot->type().dtype == DType::i32 || slot->type().dtype == DType::u8;
      operands.push_back(random_operand(*slot, counts ? 0 : -3, 3));
    }
    const int before = calls;
    LoadedOperator(op).call(operands, each.values);
    EXPECT_GT(calls, before);
  }
  for (const OperatorClass& kind : catalog()) {
    EXPECT_TRUE(std::ranges::any_of(
        operator_cases, [&](const OperatorCase& each) { return kind.name() == each.name; }))
        << kind.name() << " has no case";
  }
}

TEST(RoundTrip, OfRegisterOperationsAndKeptAttributes) {
  const std::string text = R"(module {
  aie.device(npu1) {
    %logical_shim_noc = aie.logical_tile<ShimNOCTile>(0, 0) {controller_id = #aie.packet_info<pkt_type = 0, pkt_id = 4>}
    %logical_mem = aie.logical_tile<MemTile>(0, 1) {allocation_scheme = "basic-sequential"}
    aie.objectfifo @out(%logical_mem dimensionsToStream [<size = 4, stride = 1>], {%logical_shim_noc}, 2 : i32) {padDimensions = #aie<bd_pad_layout_array[<const_pad_before = 4, const_pad_after = 0>]>, padValue = 7 : i32} : !aie.objectfifo<memref<8xi8>>  
    aie.packet_flow(3) {
      aie.packet_source<%logical_shim_noc, TileControl : 0>
      aie.packet_dest<%logical_shim_noc, South : 0>
    } {keep_pkt_header = true, priority_route = true}
    %table = aie.buffer(%logical_mem) {address = 64 : i32, mem_bank = 0 : i32, sym_name = "table"} : memref<4xi32> 
    memref.global "private" constant @blockwrite_data_0 : memref<2xi32> = dense<[1, -2]>
    aie.runtime_sequence(%arg0: memref<64xi8>, %arg1: i32) {
      aiex.npu.dma_memcpy_nd(%arg0[0, 0, 0, 8][2, 1, 2, 4][16, 0, 8, 1], packet = <pkt_type = 1, pkt_id = 2>) {burst_length = 64 : i64, id = 5 : i64, issue_token = true, metadata = @out} : memref<64xi8>
      aiex.npu.dma_wait {symbol = @out}
      %0 = aiex.dma_configure_task_for @out {
        aie.dma_bd(%arg0 : memref<64xi8> offset = 0 len = 8) {bd_id = 7 : i32, burst_length = 128 : i32}
        aie.end
      }
      %c2_i32 = arith.constant 2 : i32
      aiex.npu.write32(%c2_i32, %arg1) {buffer = @table} : i32, i32
      %c119296_i32 = arith.constant 119296 : i32
      %c-1_i32 = arith.constant -1 : i32
      %c255_i32 = arith.constant 255 : i32
      aiex.npu.maskwrite32(%c119296_i32, %c-1_i32, %c255_i32) {column = 1 : i32, row = 0 : i32} : i32, i32, i32
      %1 = memref.get_global @blockwrite_data_0 : memref<2xi32>
      aiex.npu.blockwrite(%1) {address = 118784 : ui32, column = 0 : i32, row = 2 : i32} : memref<2xi32>
      aiex.npu.address_patch(%arg1 : i32) {addr = 33673220 : ui32, arg_idx = 0 : i32}
      %c3_i32 = arith.constant 3 : i32
      aiex.npu.push_queue(0, 0, S2MM : 1) bd_id %c3_i32 repeat %arg1 {issue_token = true} : i32, i32
      %c4_i32 = arith.constant 4 : i32
      %2 = arith.cmpi slt, %arg1, %c4_i32 : i32
      aiex.npu.require(%2) {message = "at most \22two\22"} : i1
      aiex.control_packet {address = 2098176 : ui32, data = array<i32: 1, -1>, opcode = 0 : i32, stream_id = 0 : i32}
    }
  }
}
)";
  const Module module = read_mlir(text);
  EXPECT_EQ(to_mlir(module), text);
  const Design design = module.design();
  EXPECT_EQ(design.ir().fifos[0].pad_word(), 7U);
  ir::walk(design.ir().sequence.block, [](const ir::Op& op) {
    if (const auto* patch = op.as<ir::PatchAddress>()) {
      EXPECT_EQ(std::tuple(patch->at.column, patch->at.row, patch->at.offset),
                std::tuple(1, 0, 0x1D004U));
    }
  });
}

TEST(WriteBd, PacksTheDevicesWords) {
  const ir::WriteBlock shim = ir::write_descriptor(
      Device::npu1(),
      {{"column", 1}, {"bd_id", 2}, {"buffer_length", 4096}, {"valid_bd", 1}, {"lock_acq_val", -1}},
      {});
  EXPECT_EQ(ir::absolute_address(shim.at), 0x201D040U);
  EXPECT_THAT(shim.words,
              ::testing::ElementsAre(4096, 0, 0, 0, 0x80000000, 0x2000000, 0, 0x2000FE0));
  const ir::WriteBlock core = ir::write_descriptor(
      Device::npu2(), {{"row", 2}, {"buffer_length", 8}, {"buffer_offset", 1024}}, {});
  EXPECT_THAT(core.words, ::testing::ElementsAre(0x400008, 0, 0, 0, 0, 0));
  EXPECT_THAT(error_of([] { ir::write_descriptor(Device::npu2(), {{"bd_id", 16}}, {}); }),
              Says("no bd_id 16"));
  EXPECT_THAT(error_of([] { ir::write_descriptor(Device::npu2(), {{"d9_size", 1}}, {}); }),
              Says("no field 'd9_size'"));
}

}  // namespace
}  // namespace ironsand::testing
